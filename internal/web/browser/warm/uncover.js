// A library that opens a dialog or a menu hides the page behind it from screen readers. That takes away every
// name and REF, though the user sees no change. So, for a snapshot, what was not hidden before stays as it was.
(() => {
  const engine = { queryAll: () => [] };
  // Playwright loads an engine in the page's own world too, which must stay as it is.
  if (window[Symbol.for('devinify')]) return engine;

  const OVERLAY = 'dialog[open],[role=dialog],[role=alertdialog],[role=menu],[role=listbox],body > [role=presentation]';
  const isBehindOverlay = (element) => [...document.querySelectorAll(OVERLAY)].some((each) => !element.contains(each) && each.checkVisibility({ visibilityProperty: true }));
  const shownBefore = new WeakSet();
  const { getAttribute } = Element.prototype;
  Element.prototype.getAttribute = function (name) {
    const value = getAttribute.call(this, name);
    if (name !== 'aria-hidden') return value;
    if (value !== 'true') shownBefore.add(this);
    return value === 'true' && shownBefore.has(this) && isBehindOverlay(this) ? null : value;
  };
  return engine;
})()
