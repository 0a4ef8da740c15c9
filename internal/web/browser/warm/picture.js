// Readies a page for its picture, so that the picture shows what a person who scrolled through it would have seen.
(window[Symbol.for('devinify.picture')] ??= (() => {
  const scroller = document.scrollingElement ?? document.documentElement;
  const after = (ms) => new Promise((resolve) => (AbortSignal.timeout(ms).onabort = resolve));
  // Observers and scroll listeners have run by the second frame.
  const painted = () => Promise.race([after(200), new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)))]);
  const pins = [];

  function finishAnimations() {
    for (const animation of document.getAnimations()) {
      if (animation.timeline === document.timeline && Number.isFinite(animation.effect?.getComputedTiming().endTime) && animation.playbackRate) animation.finish();
    }
  }

  // panel is the box that scrolls in place of the page, as in an app with a fixed sidebar.
  function panel() {
    if (scroller.scrollHeight > scroller.clientHeight + 100) return null;
    const isLarge = (each) => each.clientWidth * each.clientHeight > 0.35 * innerWidth * innerHeight;
    const scrolls = (each) => each !== scroller && each.scrollHeight > each.clientHeight + 20 && /auto|scroll/.test(getComputedStyle(each).overflowY);
    return [...document.querySelectorAll('body, body *')].find((each) => isLarge(each) && scrolls(each) && each.checkVisibility());
  }

  // reveal scrolls through the page and back, and keeps on show what appeared on the way. It reports whether it scrolled.
  async function reveal(limit) {
    const box = panel() ?? scroller;
    const [start, step, end] = [box.scrollTop, box.clientHeight, Math.min(box.scrollHeight, limit)];
    const all = [...document.querySelectorAll('body *')];
    const pin = (element, look) => pins.push(element.animate([look], { fill: 'forwards' }));
    for (const element of all) {
      if (getComputedStyle(element).contentVisibility === 'auto') pin(element, { contentVisibility: 'visible' });
    }
    if (end <= step + 20 || !window[Symbol.for('devinify.inspect')].watchesScrolling()) return false;

    const isClear = (element) => getComputedStyle(element).opacity < 0.1 || getComputedStyle(element).visibility === 'hidden';
    const waiting = all.filter((each) => each.offsetParent && isClear(each) && /static|relative/.test(getComputedStyle(each).position));
    const appeared = new Set();
    const stops = Array.from({ length: Math.ceil(end / step / 0.8) }, (_, i) => i * step * 0.8);
    for (const top of [...stops, start]) {
      box.scrollTo({ top, behavior: 'instant' });
      await painted();
      finishAnimations();
      for (const each of waiting) if (!isClear(each)) appeared.add(each);
    }
    for (const each of appeared) if (isClear(each)) pin(each, { opacity: 1, visibility: 'visible', transform: 'none' });
    return true;
  }

  // measure waits up to three seconds for images and fonts, and returns the page's sizes.
  async function measure() {
    const images = [...document.images].filter((image) => !image.complete);
    for (const image of images) image.loading = 'eager';
    const loaded = document.readyState === 'complete' || new Promise((resolve) => addEventListener('load', resolve));
    await Promise.race([after(3000), Promise.allSettled([loaded, document.fonts.ready, ...images.map((image) => image.decode())])]);
    finishAnimations();
    const inner = document.body ? panel() : scroller;
    return { width: scroller.clientWidth, height: scroller.scrollHeight, inPanel: inner ? inner.scrollHeight - inner.clientHeight : 0, noBody: !document.body };
  }

  return { reveal, measure, restore: () => pins.splice(0).forEach((pin) => pin.cancel()) };
})())
