// Finds what a person would notice as wrong inside an element, and returns a line for each.
// A false report sends an agent after a fault that is not there, so whatever may be deliberate is left out.
(scope) => {
  const root = document.documentElement;
  const scroller = document.scrollingElement ?? root;
  const windowWidth = scroller.clientWidth;
  const windowHeight = scroller.clientHeight;

  const LINES_PER_KIND = 5;
  const MIN_CONTRAST = 1.8; // far below WCAG's 4.5: muted text is a choice, and this is unreadable
  const HIT_TEST_MS = 2000;
  const CONTROL = 'a[href],button,input,select,textarea,summary,[role=button],[role=link],[role=tab],[role=checkbox],[role=switch]';
  const DISABLED = ':disabled,[aria-disabled=true],[inert],.disabled';
  const DIALOG = 'dialog[open],[role=dialog],[role=alertdialog],[aria-modal=true]';
  const POPUP = DIALOG + ',[role=menu],[role=listbox],[role=tooltip],[popover]';
  // Widgets that move or clip their own content.
  const WIDGET = /carousel|slide|swiper|slick|marquee|ticker|scroll|editor|codemirror|collaps|drawer|off-?canvas/i;

  // ---- The tree as it is painted

  const memo = (compute) => {
    const known = new Map();
    return (key) => {
      if (!known.has(key)) known.set(key, compute(key));
      return known.get(key);
    };
  };
  const style = memo((element) => getComputedStyle(element));
  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host ?? null;
  const classes = (element) => element.getAttribute('class') ?? '';

  function* ancestors(element, until = null) {
    for (; element && element !== until; element = parentOf(element)) yield element;
  }
  const closest = (element, test, until) => Array.from(ancestors(element, until)).find(test);
  const inside = (element, selector) => closest(element, (each) => each.matches(selector));
  const holds = (outer, inner) => Boolean(closest(inner, (each) => each === outer));

  const opacity = memo((element) => (element ? style(element).opacity * opacity(parentOf(element)) : 1));
  const isShown = (element) => style(element).visibility === 'visible' && opacity(element) > 0.05;
  const isMoved = (element) => style(element).transform !== 'none' || style(element).translate !== 'none';
  const isWidget = (element) => element !== root && element !== document.body && WIDGET.test(classes(element));

  const elements = [];
  const texts = [];
  (function walk(node) {
    if (node.nodeType === Node.TEXT_NODE && /[\p{L}\p{N}]/u.test(node.data) && isShown(parentOf(node))) texts.push(node);
    if (node.nodeType !== Node.ELEMENT_NODE) return;
    const { display, clip, clipPath, contentVisibility } = style(node);
    const forScreenReaders = clip !== 'auto' || /^inset\((50|100)%/.test(clipPath);
    if (forScreenReaders || (display !== 'contents' && !node.checkVisibility())) return;
    if (display !== 'contents' && isShown(node)) elements.push(node);
    if (node.matches('svg,select,textarea,canvas,video,object') || contentVisibility === 'hidden') return;
    const assigned = node.assignedNodes?.() ?? [];
    for (const child of assigned.length ? assigned : (node.shadowRoot ?? node).childNodes) {
      if (!node.matches('details:not([open])') || child.localName === 'summary') walk(child);
    }
  })(scope);

  function lineBoxes(text) {
    const range = document.createRange();
    range.selectNodeContents(text);
    return [...range.getClientRects()].filter((box) => box.width > 1 && box.height > 1);
  }

  // ---- Wording

  function selector(element) {
    const own = (each) => each.localName + (each.id ? '#' + CSS.escape(each.id) : [...each.classList].slice(0, 2).map((name) => '.' + CSS.escape(name)).join(''));
    const named = closest(element, (each) => each.id || each.classList.length, document.body);
    return named && named !== element ? `${own(named)} ${own(element)}` : own(element);
  }

  function describe(element) {
    const caption = element.matches('input[type=submit],input[type=button]') ? element.value : element.innerText;
    const words = (caption || element.ariaLabel || element.alt || element.labels?.[0]?.innerText || element.placeholder || '').replace(/\s+/g, ' ').trim();
    return selector(element) + (words ? ` "${words.length > 40 ? words.slice(0, 39) + '…' : words}"` : '');
  }

  // Faults of one kind that have one cause make one line.
  const kinds = new Map();
  function report(kind, cause, detail) {
    if (!kinds.has(kind)) kinds.set(kind, new Map());
    const causes = kinds.get(kind);
    if (causes.has(cause)) causes.get(cause).more++;
    else causes.set(cause, { detail: causes.size < LINES_PER_KIND ? detail() : '', more: 0 });
  }

  // ---- Clipping

  // The window takes its overflow from the root, or else from the body.
  const windowStyle = style(root).overflow === 'visible' && document.body ? style(document.body) : style(root);
  const hides = (overflow) => overflow === 'hidden' || overflow === 'clip';

  const holdsFixed = (element) => isMoved(element) || style(element).filter !== 'none' || style(element).backdropFilter !== 'none' ||
    /transform/.test(style(element).willChange) || /paint|layout|strict|content/.test(style(element).contain);

  function containingBlock(element) {
    const { position } = style(element);
    if (element.matches(':modal,:popover-open')) return null;
    if (position === 'fixed') return closest(parentOf(element), holdsFixed);
    if (position === 'absolute') return closest(parentOf(element), (each) => each === root || style(each).position !== 'static' || holdsFixed(each));
    return parentOf(element);
  }

  // clippers lists the boxes that clip an element's content, from the inside out.
  const clippers = memo((element) => {
    if (!element) return [];
    const own = style(element);
    const clips = own.overflow !== 'visible' && own !== windowStyle && element !== root && !/^(inline|contents|table-row.*)$/.test(own.display);
    const outer = clippers(containingBlock(element));
    return clips ? [element, ...outer] : outer;
  });
  const isFixed = memo((element) => element !== root && (!containingBlock(element) || isFixed(containingBlock(element))));

  // reachable is the part of the page that scrolling can bring into the window.
  function reachable(fixed) {
    const width = fixed || hides(windowStyle.overflowX) ? windowWidth : scroller.scrollWidth;
    if (fixed) return { left: 0, right: width, top: 0, bottom: windowHeight };
    const left = (style(document.body ?? root).direction === 'rtl' ? windowWidth - width : 0) - scrollX;
    return { left, right: left + width, top: -scrollY, bottom: Infinity };
  }

  const share = (from, to, min, max) => Math.max(0, Math.min(to, max) - Math.max(from, min)) / (to - from);

  // seen says what share of a box inside an element can be seen along each axis, and what hides the rest.
  function seen(box, element) {
    const result = { x: 1, y: 1, by: null };
    const scrolls = { x: false, y: false };
    const limit = (axis, part, by) => {
      if (scrolls[axis] || part >= result[axis] - 0.001) return;
      result[axis] = part;
      result.by = by;
    };
    for (const clipper of clippers(element)) {
      const edge = clipper.getBoundingClientRect();
      const { overflowX, overflowY } = style(clipper);
      if (edge.width < 4 || edge.height < 4) return { x: 0, y: 0, by: clipper, folded: true };
      if (hides(overflowX)) limit('x', share(box.left, box.right, edge.left, edge.right), clipper);
      if (hides(overflowY)) limit('y', share(box.top, box.bottom, edge.top, edge.bottom), clipper);
      scrolls.x ||= /auto|scroll/.test(overflowX) && clipper.scrollWidth > clipper.clientWidth;
      scrolls.y ||= /auto|scroll/.test(overflowY) && clipper.scrollHeight > clipper.clientHeight;
    }
    const page = reachable(isFixed(element));
    limit('x', share(box.left, box.right, page.left, page.right), root);
    limit('y', share(box.top, box.bottom, page.top, page.bottom), root);
    return result;
  }

  // ---- A page wider than the window

  function checkWidth() {
    if (scope !== root) return;
    // A phone lays out a page that has no viewport tag 980 pixels wide.
    if (navigator.maxTouchPoints > 0 && windowWidth > screen.width * 1.2) {
      report('not made for phones', root, () => `it is laid out ${windowWidth} px wide and shrunk to ${screen.width}; add <meta name="viewport" content="width=device-width">`);
    }
    if (hides(windowStyle.overflowX) || scroller.scrollWidth <= windowWidth + 2) return;
    const excess = (box) => Math.max(box.right + scrollX - windowWidth, style(document.body ?? root).direction === 'rtl' ? -box.left - scrollX : 0);
    const isLoose = (element) => !isFixed(element) && clippers(element).every((clipper) => style(clipper).overflowX === 'visible');
    const candidates = [
      ...elements.filter((each) => each !== root && !isFixed(each) && isLoose(containingBlock(each))).map((each) => [each, excess(each.getBoundingClientRect())]),
      ...texts.filter((text) => isLoose(parentOf(text))).map((text) => [parentOf(text), Math.max(...lineBoxes(text).map(excess))]),
    ];
    // Of those that stick out furthest, the first is the outermost.
    const [widest, most] = candidates.reduce((best, next) => (next[1] > best[1] + 1 ? next : best), [root, 0]);
    const culprit = most > 1 ? `; ${describe(widest)} sticks out by ${Math.round(most)} px` : '';
    report('the page overflows', root, () => `it is ${scroller.scrollWidth} px wide in a window of ${windowWidth}${culprit}`);
  }

  // ---- Text that is cut off

  function clipsOnPurpose(element, clipper) {
    const signals = (each) => style(each).webkitLineClamp !== 'none' || style(each).maskImage !== 'none' || isWidget(each) ||
      (style(each).textOverflow === 'ellipsis' && style(each).overflowX !== 'visible') || each.getAnimations().length > 0;
    if (closest(element, signals, parentOf(clipper)) || closest(element, (each) => isMoved(each) && !isFixed(each), clipper)) return true;
    if (clipper === root) return Boolean(closest(element, isDrawer));
    // A table of contents lets its long entries run out.
    if (style(clipper).overflowY === 'auto' && clipper.clientHeight > clipper.clientWidth && inside(element, 'nav,aside,[role=navigation]')) return true;
    const fades = [null, '::before', '::after'].some((part) => /gradient/.test(getComputedStyle(part ? clipper : clipper.lastElementChild ?? clipper, part).backgroundImage));
    const opens = (each) => each?.matches('[aria-expanded=false]') || (each?.innerText?.length < 30 && /\b(more|expand|show all|see all)\b/i.test(each.innerText));
    return fades || isWidget(parentOf(clipper)) || [clipper, clipper.nextElementSibling, clipper.lastElementChild].some(opens);
  }

  function checkCutText(text) {
    const element = parentOf(text);
    const size = parseFloat(style(element).fontSize);
    // A line's box has room above and below its letters.
    const lines = lineBoxes(text).map((box) => {
      const margin = Math.max(0, box.height - size * 0.7) / 2;
      return { width: box.width, ...seen({ left: box.left, right: box.right, top: box.top + margin, bottom: box.bottom - margin }, element) };
    });
    const cut = lines.find((line) => line.y < 0.8 || (1 - line.x) * line.width > size * 0.6);
    const partlyShown = lines.some((line) => line.x * line.width > 3 && line.y > 0.1);
    if (!cut || !partlyShown || inside(element, '[aria-hidden=true]') || clipsOnPurpose(element, cut.by)) return;
    const by = cut.by === root ? 'the edge of the window' : cut.by === element ? 'its own box' : selector(cut.by);
    report('text is cut off', cut.by === root ? element : cut.by, () => `${describe(element)}, by ${by}`);
  }

  // ---- Controls that are off screen or covered

  // A drawer waits outside the window until it is opened.
  function isDrawer(element) {
    const box = element.getBoundingClientRect();
    const part = seen(box, containingBlock(element) ?? element);
    if (element === root || element === document.body || part.x * part.y > 0.25) return false;
    if (box.height >= windowHeight * 0.7 || element.matches('nav,aside,[aria-hidden=true],[role=navigation],' + POPUP) || isWidget(element)) return true;
    const hasTransition = parseFloat(style(element).transitionDuration) > 0;
    // A lone control slides in too, as "back to top" does, but most have a transition for their hover color.
    return element.matches(CONTROL) ? isFixed(element) && isMoved(element) && hasTransition : isMoved(element) || hasTransition;
  }

  function isHiddenOnPurpose(control, by) {
    const isSkipLink = control.matches('a[href*="#"]:not([class*=btn],[class*=button])') || /skip|jump to/i.test(control.innerText + classes(control));
    const hasStandIn = control.matches('[tabindex="-1"],[type=checkbox],[type=radio],[type=file]');
    const saysHidden = (each) => each.ariaHidden === 'true' || /(?<!overflow-(.-)?)hidden|sr-only|screen-reader/i.test(classes(each));
    if (isSkipLink || hasStandIn || closest(control, (each) => saysHidden(each) || isDrawer(each), by)) return true;
    if (by === root) return false;
    // Inside a box, a link may be the rest of a shortened text, and what is placed outside may slide in on hover.
    return control.matches('a') || clipsOnPurpose(control, by) || parseFloat(style(by).transitionDuration) > 0;
  }

  // checkPlace reports whether a control can be seen.
  function checkPlace(control) {
    const box = control.getClientRects()[0];
    if (!box || box.width < 4 || box.height < 4) return false;
    const part = seen(box, style(control).position === 'fixed' && isFixed(control) ? control : containingBlock(control) ?? control);
    if (part.x * part.y > 0.5) return true;
    if (part.folded || isHiddenOnPurpose(control, part.by)) return false;
    const where = part.by === root ? `at x=${Math.round(box.left + scrollX)}, y=${Math.round(box.top + scrollY)}, where scrolling cannot reach` : `outside ${selector(part.by)}, which hides its overflow`;
    report('a control is off screen', part.by === root ? control : part.by, () => `${describe(control)} is ${where}`);
    return false;
  }

  const scrolledFrom = new Map();
  function bringIntoView(element, block) {
    for (const box of [scroller, ...clippers(element)]) {
      if (!scrolledFrom.has(box)) scrolledFrom.set(box, { left: box.scrollLeft, top: box.scrollTop, behavior: 'instant' });
    }
    element.scrollIntoView({ block, inline: 'nearest', behavior: 'instant' });
  }

  function topmostAt(x, y) {
    let hit = document.elementFromPoint(x, y);
    for (let inner; (inner = hit?.shadowRoot?.elementFromPoint(x, y)) && inner !== hit;) hit = inner;
    return hit;
  }

  // A hit on an ancestor is a gap in the element, unless that ancestor lays a pseudo-element over its content.
  const hasVeil = (ancestor, element) => element.matches(CONTROL) && style(element).display !== 'inline' && style(element).pointerEvents !== 'none' &&
    !ancestor.matches(CONTROL + ',label') && ['::before', '::after'].some((part) => /absolute|fixed/.test(getComputedStyle(ancestor, part).position));

  // coverOf returns what lies over most of an element, null if nothing does, and undefined if it is out of view.
  function coverOf(element, box = element.getClientRects()[0]) {
    const covers = [];
    for (const [x, y] of [[0.5, 0.5], [0.25, 0.35], [0.75, 0.35], [0.25, 0.65], [0.75, 0.65]]) {
      const hit = topmostAt(box.left + box.width * x, box.top + box.height * y);
      const isOwn = hit && (holds(element, hit) || (holds(hit, element) && !hasVeil(hit, element)) || inside(hit, 'label')?.control === element);
      if (covers.length === 0 && (!hit || isOwn)) return hit && holds(element, hit) ? null : undefined;
      if (hit && !isOwn) covers.push(hit);
    }
    return covers.length >= 3 ? covers[0] : null;
  }

  const fillsWindow = (element) => {
    const box = element.getBoundingClientRect();
    return box.width >= windowWidth * 0.95 && box.height >= windowHeight * 0.95;
  };

  function coversOnPurpose(element, cover) {
    const sameLink = element.href && inside(cover, 'a[href]')?.href === element.href;
    const isCardLink = element.matches('a') && cover.matches('a') && !isOpaque(cover);
    const shared = closest(cover, (each) => holds(each, element));
    const overFooter = element.matches('a') && isFixed(cover) && inside(element, 'footer,[role=contentinfo]');
    if (sameLink || isCardLink || overFooter || isWidget(shared) || closest(element, isWidget, shared)) return true;
    if (closest(cover, (each) => each.matches(POPUP) && isShown(each), shared) || inside(element, '[aria-hidden=true]')) return true;
    // A backdrop is in order while there is a dialog on it.
    const backdrop = closest(cover, (each) => isFixed(each) && fillsWindow(each), shared);
    const isDialog = (each) => each.matches(DIALOG) || (each.matches(CONTROL) && isFixed(each) && coverOf(each) === null);
    return Boolean(backdrop) && elements.some((each) => !holds(each, element) && each.getClientRects().length > 0 && isDialog(each));
  }

  function checkCover(element, kind) {
    const box = () => (kind === 'text' ? lineBoxes(element)[0] : undefined);
    let cover = coverOf(element, box());
    // A fixed bar is no fault if scrolling brings the element clear of it.
    for (const block of ['center', 'start', 'end']) {
      if (cover === null) return;
      bringIntoView(element, block);
      const next = coverOf(element, box());
      cover = next === undefined ? cover : next && (cover ?? next);
    }
    if (!cover || coversOnPurpose(element, cover)) return;
    const layer = closest(cover, (each) => style(each).position !== 'static' && !holds(each, element)) ?? cover;
    if (kind === 'text' && !isOpaque(layer)) return;
    report(`${kind} is covered`, layer, () => `${describe(element)}, by ${describe(layer)}`);
  }

  // ---- Text that cannot be read against its background

  const palette = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
  const rgba = memo((color) => {
    palette.clearRect(0, 0, 1, 1);
    palette.fillStyle = color;
    palette.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = palette.getImageData(0, 0, 1, 1).data;
    return [red, green, blue, alpha / 255];
  });
  const isOpaque = (element) => rgba(style(element).backgroundColor)[3] * opacity(element) > 0.9;
  const over = (top, below, alpha = top[3]) => [0, 1, 2].map((i) => top[i] * alpha + below[i] * (1 - alpha));
  const hex = (color) => '#' + color.slice(0, 3).map((part) => Math.round(part).toString(16).padStart(2, '0')).join('');

  function contrast(a, b) {
    const linear = (part) => (part <= 10 ? part / 3294 : ((part / 255 + 0.055) / 1.055) ** 2.4);
    const [one, other] = [a, b].map(([red, green, blue]) => 0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue) + 0.05);
    return Math.max(one, other) / Math.min(one, other);
  }

  const schemes = style(root).colorScheme + ' ' + (document.querySelector('meta[name=color-scheme]')?.content ?? '');
  const isDark = /dark/.test(schemes) && (!/light/.test(schemes) || matchMedia('(prefers-color-scheme: dark)').matches);

  // backgrounds lists the colors that layers, given top first, may come to. It is empty if there is a picture among them.
  function backgrounds([layer, ...below]) {
    if (!layer) return [isDark ? [18, 18, 18] : [255, 255, 255]];
    const { backgroundColor, backgroundImage } = style(layer);
    if (/url\(|image-set|paint\(/.test(backgroundImage) || layer.matches('img,svg,svg *,canvas,video,iframe,object')) return [];
    const color = rgba(backgroundColor);
    const plain = isOpaque(layer) && opacity(layer) === 1 ? [color] : backgrounds(below).map((under) => over(color, under, color[3] * opacity(layer)));
    const stops = backgroundImage.match(/\b(rgba?|color|(ok)?l(ab|ch))\([^()]*\)/g);
    return stops ? stops.flatMap((stop) => plain.map((under) => over(rgba(stop), under))).slice(0, 64) : plain;
  }

  // legibility returns the best contrast that an element's text has on its layers, or null if that is unknown.
  function legibility(element, layers) {
    const color = rgba(style(element).webkitTextFillColor);
    const options = backgrounds(layers).map((background) => {
      const ink = over(color, background, color[3] * opacity(element));
      return { ink, background, ratio: contrast(ink, background) };
    });
    return color[3] > 0.05 && options.length ? options.reduce((best, next) => (next.ratio > best.ratio ? next : best)) : null;
  }

  const paintsMore = (element) => style(element).mixBlendMode !== 'normal' || style(element).filter !== 'none' || /inset/.test(style(element).boxShadow) ||
    style(element).backgroundClip === 'text' || ['::before', '::after'].some((part) => {
    const { content, position, backgroundColor, backgroundImage } = getComputedStyle(element, part);
    return content !== 'none' && position !== 'static' && (backgroundImage !== 'none' || rgba(backgroundColor)[3] > 0);
  });

  // Amber on white has little contrast by brightness, and is read by its color.
  const isVivid = ({ ink, background, ratio }) => ratio > 1.4 && Math.min(ink[1], background[1]) > 120 && Math.hypot(...[0, 1, 2].map((i) => ink[i] - background[i])) > 170;

  const looksFaint = memo((element) => legibility(element, [...ancestors(element)])?.ratio < MIN_CONTRAST);

  // What lies beneath need not be an ancestor, so a suspect is judged again by the layers at its place.
  function checkContrast(node) {
    const element = node.nodeType === Node.TEXT_NODE ? parentOf(node) : node;
    const boxOf = () => (element === node ? element.getBoundingClientRect() : lineBoxes(node)[0]);
    const { textShadow, webkitTextStrokeWidth, fontSize, userSelect } = style(element);
    const isOutlined = textShadow !== 'none' || parseFloat(webkitTextStrokeWidth) > 0;
    const isOrnament = inside(element, '[aria-hidden=true],' + DISABLED) || (userSelect === 'none' && !inside(element, CONTROL + ',label'));
    if (!boxOf() || isOutlined || isOrnament || parseFloat(fontSize) > 96 || seen(boxOf(), element).by) return;
    bringIntoView(element, 'center');
    const box = boxOf();
    const stack = element.getRootNode().elementsFromPoint(box.left + box.width / 2, box.top + box.height / 2);
    if (!stack.includes(element)) return;
    const layers = [...new Set([...stack.slice(stack.indexOf(element)).filter((each) => each !== root), ...(document.body ? [document.body] : []), root])];
    const found = legibility(element, layers);
    if (!found || found.ratio >= MIN_CONTRAST || isVivid(found) || layers.some(paintsMore)) return;
    const colors = `${hex(found.ink)} on ${hex(found.background)}`;
    report('text is unreadable', colors, () => `${describe(element)} is ${colors}, a contrast of ${found.ratio.toFixed(1)}`);
  }

  // ---- Broken images

  function checkImage(image) {
    const box = image.getBoundingClientRect();
    const source = image.currentSrc || image.getAttribute('src');
    if (!source || !image.complete || image.naturalWidth > 0 || box.width < 4 || box.height < 4 || seen(box, image).folded) return;
    report('an image is broken', source, () => `${describe(image)}, from ${source.slice(0, 120)}`);
  }

  // ---- All of them. Those that scroll come last, and put everything back before the page can notice.

  // Colors that are on their way, as after a change to dark mode, are judged where they end.
  for (const change of document.getAnimations()) if (/color/.test(change.transitionProperty) && change.playbackRate) change.finish();
  checkWidth();
  texts.forEach(checkCutText);
  elements.filter((each) => each.localName === 'img').forEach(checkImage);
  const controls = elements.filter((each) => each.matches(CONTROL) && !inside(each, DISABLED)).filter(checkPlace);
  const headings = elements.filter((each) => each.matches('h1,h2') && lineBoxes(each).length > 0 && !seen(lineBoxes(each)[0], each).by);
  const fields = controls.filter((each) => each.matches('input:not([type=checkbox],[type=radio],[type=range],[type=color],[type=file],[type=image]),textarea,select') && each.value);
  // A framework splits an element's text into several nodes, which are one fault.
  const firstTexts = texts.filter((text, i) => text.parentNode !== texts[i - 1]?.parentNode);
  const faint = [...firstTexts.filter((text) => looksFaint(parentOf(text))), ...fields.filter(looksFaint)];

  const everythingIsHit = new CSSStyleSheet();
  everythingIsHit.replaceSync('* { pointer-events: auto !important }');
  const deadline = performance.now() + HIT_TEST_MS;
  const inTime = (check) => (item) => performance.now() < deadline && check(item);
  try {
    controls.filter((each) => !each.matches('a')).forEach(inTime((each) => checkCover(each, 'a control')));
    headings.forEach(inTime((each) => checkCover(each, 'text')));
    if (faint.length > 0) document.adoptedStyleSheets.push(everythingIsHit);
    faint.slice(0, 200).forEach(inTime(checkContrast));
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((sheet) => sheet !== everythingIsHit);
    controls.filter((each) => each.matches('a')).forEach(inTime((each) => checkCover(each, 'a control')));
  } finally {
    for (const [box, place] of scrolledFrom) box.scrollTo(place);
  }

  return [...kinds].flatMap(([kind, causes]) => {
    const lines = [...causes.values()].slice(0, LINES_PER_KIND).map(({ detail, more }) => `${kind}: ${detail}${more ? ` (and ${more} more)` : ''}`);
    return causes.size > LINES_PER_KIND ? [...lines, `${kind} in ${causes.size - LINES_PER_KIND} more places`] : lines;
  });
}
