// Runs in the world where Playwright takes its snapshots, which the page's scripts cannot see, and makes them show what the user sees.
(() => {
  const engine = { queryAll: () => [] };
  // Playwright loads an engine in the page's own world too, which must stay as it is.
  if (window[Symbol.for('devinify')]) return engine;

  // A library that opens a dialog or a menu hides the page behind it from screen readers. That takes away every
  // name and REF, though the user sees no change. So what was not hidden before stays as it was.
  const OVERLAY = 'dialog[open],[role=dialog],[role=alertdialog],[role=menu],[role=listbox],body > [role=presentation]';
  const isBehindOverlay = (element) => [...document.querySelectorAll(OVERLAY)]
    .some((each) => !element.contains(each) && each.checkVisibility({ visibilityProperty: true }));
  const shownBefore = new WeakSet();
  const { getAttribute } = Element.prototype;
  Element.prototype.getAttribute = function (name) {
    const value = getAttribute.call(this, name);
    if (name !== 'aria-hidden') return value;
    if (value !== 'true') shownBefore.add(this);
    return value === 'true' && shownBefore.has(this) && isBehindOverlay(this) ? null : value;
  };

  // Playwright prints a password like any other field's text. Its length is what the screen shows, and tells one edit from the next.
  const isPassword = PASSWORD_TEST;
  const { get } = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, 'value');
  Object.defineProperty(HTMLInputElement.prototype, 'value', {
    get() {
      return isPassword(this) ? '•'.repeat(get.call(this).length) : get.call(this);
    },
  });
  return engine;
})()
