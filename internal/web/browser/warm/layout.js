// Finds what a person would notice as wrong inside an element, and returns a line for each.
// A false report sends an agent after a fault that is not there, so whatever may be deliberate is left out.
(scope) => {
  const root = document.documentElement;
  const body = document.body ?? root;
  const scroller = document.scrollingElement ?? root;
  const { clientWidth: windowWidth, clientHeight: windowHeight } = scroller;

  const LINES_PER_KIND = 5;
  const MIN_CONTRAST = 1.8; // far below WCAG's 4.5: muted text is a choice, and this is unreadable
  const HIT_TEST_MS = 2000;
  const CONTROL = 'a[href],button,input,select,textarea,summary,[role=button],[role=link],[role=tab],[role=checkbox],[role=switch]';
  const DISABLED = ':disabled,[aria-disabled=true],[inert],.disabled';
  const POPUP = 'dialog[open],[role$=dialog],[aria-modal=true],[role=menu],[role=listbox],[role=tooltip],[popover]';
  // Widgets that move or clip their own content.
  const WIDGET = /carousel|slide|swiper|slick|marquee|ticker|scroll|editor|codemirror|collaps|drawer|off-?canvas/i;

  // ---- The tree as it is painted

  const memo = (compute, known = new Map()) => (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key);
  };
  const style = memo(getComputedStyle);
  const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host;
  const lineage = memo((element) => (element ? [element, ...lineage(parentOf(element))] : []));
  const holds = (outer, inner) => lineage(inner).includes(outer);
  const inside = (element, selector) => lineage(element).find((each) => each.matches(selector));
  // below lists an element and its ancestors, up to the first that holds another element too.
  const below = (element, other) => lineage(element).filter((each) => !holds(each, other));

  const opacity = memo((element) => (element ? style(element).opacity * opacity(parentOf(element)) : 1));
  const isShown = (element) => style(element).visibility === 'visible' && opacity(element) > 0.05;
  const isMoved = (element) => style(element).transform !== 'none' || style(element).translate !== 'none';
  const isWidget = (element) => element !== root && element !== body && WIDGET.test(element.classList);
  const isTiny = (box) => box.width < 4 || box.height < 4;
  const pseudoStyles = (element) => ['::before', '::after'].map((part) => getComputedStyle(element, part));

  const elements = [];
  const texts = [];
  (function walk(node) {
    if (node instanceof Text && /[\p{L}\p{N}]/u.test(node.data) && isShown(parentOf(node))) texts.push(node);
    if (!(node instanceof Element)) return;
    const { display, clip, clipPath } = style(node);
    const forScreenReaders = clip !== 'auto' || /^inset\((50|100)%/.test(clipPath);
    if (forScreenReaders || (display !== 'contents' && !node.checkVisibility())) return;
    if (isShown(node)) elements.push(node);
    if (node.matches('svg,select,textarea,canvas,video,object,details:not([open])')) return;
    const assigned = node.assignedNodes?.();
    (assigned?.length ? assigned : (node.shadowRoot ?? node).childNodes).forEach(walk);
  })(scope);
  const matching = (selector) => elements.filter((each) => each.matches(selector));

  const range = new Range();

  // boxesOf returns an element's boxes, or one for each line of a text.
  function boxesOf(node) {
    if (node instanceof Text) range.selectNode(node);
    return [...(node instanceof Text ? range : node).getClientRects()].filter((box) => !isTiny(box));
  }

  // ---- Wording

  function selector(element) {
    const classesOf = (each) => [...each.classList].slice(0, 2).map((name) => '.' + CSS.escape(name)).join('');
    const own = (each) => each.localName + (each.id ? '#' + CSS.escape(each.id) : classesOf(each));
    const named = below(element, body).find((each) => each.id || each.classList.length) ?? element;
    return named === element ? own(element) : `${own(named)} ${own(element)}`;
  }

  function describe(element) {
    const caption = element.matches('[type=submit],[type=button]') && element.value;
    const words = element.innerText || caption || element.ariaLabel || element.alt ||
      element.labels?.[0]?.innerText || element.placeholder;
    return selector(element) + (words ? ` "${words.trim().replace(/\s+/g, ' ').replace(/(.{39})..+/u, '$1…')}"` : '');
  }

  // Faults of one kind that have one cause make one line.
  const faults = [];
  const report = (kind, cause, detail) => faults.push({ kind, cause, detail });

  // ---- Clipping

  // The window takes its overflow from the root, or else from the body.
  const windowStyle = style(style(root).overflow === 'visible' ? body : root);
  const hides = (overflow) => /hidden|clip/.test(overflow);
  const containingBlock = (element) => (/absolute|fixed/.test(style(element).position) ? element.offsetParent : parentOf(element));
  const containers = memo((element) => (element ? [element, ...containers(containingBlock(element))] : []));
  const isFixed = (element) => containers(element).at(-1) !== root;
  const clippers = memo((element) => containers(element).filter((each) => {
    const own = style(each);
    return own.overflow !== 'visible' && own !== windowStyle && !/^(inline|contents|table-row.*)$/.test(own.display);
  }));

  // The part of the page that scrolling can bring into the window.
  const pageWidth = hides(windowStyle.overflowX) ? windowWidth : scroller.scrollWidth;
  const pageLeft = style(body).direction === 'rtl' ? windowWidth - pageWidth : 0;
  const reachable = (fixed) => (fixed
    ? new DOMRect(0, 0, windowWidth, windowHeight)
    : new DOMRect(pageLeft - scrollX, -scrollY, pageWidth, 1e9));

  const AXES = [
    ['x', 'left', 'right', 'overflowX', 'scrollWidth', 'clientWidth'],
    ['y', 'top', 'bottom', 'overflowY', 'scrollHeight', 'clientHeight'],
  ];

  // seen says what share of a box inside an element can be seen along each axis, and what hides the rest.
  function seen(box, element) {
    const result = { x: 1, y: 1 };
    for (const [axis, start, end, overflow, whole, shown] of AXES) {
      for (const clipper of [...clippers(element), root]) {
        const edge = clipper === root ? reachable(isFixed(element)) : clipper.getBoundingClientRect();
        if (isTiny(edge)) return { x: 0, y: 0, folded: true };
        const mode = clipper === root ? 'hidden' : style(clipper)[overflow];
        if (/auto|scroll/.test(mode) && clipper[whole] > clipper[shown]) break;
        const share = Math.max(0, Math.min(box[end], edge[end]) - Math.max(box[start], edge[start])) / (box[end] - box[start]);
        if (hides(mode) && share < result[axis] - 0.001) Object.assign(result, { [axis]: share, by: clipper });
      }
    }
    return result;
  }

  // A drawer waits outside the window until it is opened.
  function isDrawer(element) {
    const box = element.getBoundingClientRect();
    const { x, y } = seen(box, element);
    const slides = isMoved(element) || parseFloat(style(element).transitionDuration) > 0;
    const isPanel = box.height >= windowHeight * 0.7 || element.matches('nav,aside,[role=navigation],' + POPUP);
    return x * y < 0.25 && (isPanel || slides && !element.matches(CONTROL));
  }

  function clipsOnPurpose(element, clipper) {
    const signals = (each) => {
      const { webkitLineClamp, maskImage, textOverflow } = style(each);
      return webkitLineClamp !== 'none' || maskImage !== 'none' || textOverflow === 'ellipsis' || isWidget(each) || each.ariaHidden === 'true';
    };
    const between = below(element, clipper);
    if ([...between, clipper].some(signals) || between.some(isDrawer)) return true;
    if (clipper === root) return false;
    const opens = (each) => each?.ariaExpanded === 'false' || /^.{0,15}\b(more|expand|show all|see all)\b.{0,15}$/i.test(each?.innerText);
    const fades = pseudoStyles(clipper).some((part) => /gradient/.test(part.backgroundImage));
    return fades || between.some(isMoved) || [clipper.nextElementSibling, clipper.lastElementChild].some(opens);
  }

  // ---- A page wider than the window

  function checkWidth() {
    // A phone lays out a page that has no viewport tag 980 pixels wide.
    if (navigator.maxTouchPoints > 0 && windowWidth > screen.width * 1.2) {
      report('not made for phones', root,
        `it is laid out ${windowWidth} px wide and shrunk to ${screen.width}; add <meta name="viewport" content="width=device-width">`);
    }
    if (pageWidth <= windowWidth + 2) return;
    let [most, culprit] = [0, ''];
    // Of those that stick out furthest, the first is the outermost.
    for (const node of [...elements, ...texts]) {
      const [element, container] = node instanceof Text ? [parentOf(node), parentOf(node)] : [node, containingBlock(node)];
      if (isFixed(container) || clippers(container).length > 0) continue;
      const excess = Math.max(...boxesOf(node).map((box) => (pageLeft < 0 ? -box.left - scrollX : box.right + scrollX - windowWidth)));
      if (excess > most + 1) [most, culprit] = [excess, `; ${describe(element)} sticks out by ${Math.round(excess)} px`];
    }
    report('the page overflows', root, `it is ${pageWidth} px wide in a window of ${windowWidth}${culprit}`);
  }

  // ---- Text that is cut off, and controls that are off screen

  function checkCutText(text) {
    const element = parentOf(text);
    const size = parseFloat(style(element).fontSize);
    // A line's box has room above and below its letters.
    const lines = boxesOf(text).map(({ x, y, width, height }) => {
      const letters = new DOMRect(x, y + height / 2 - size * 0.35, width, size * 0.7);
      return { width, ...seen(letters, element) };
    });
    const by = lines.find((line) => line.y < 0.8 || (1 - line.x) * line.width > size * 0.6)?.by;
    const partlyShown = lines.some((line) => line.x * line.width > 3 && line.y > 0.1);
    if (!by || !partlyShown || clipsOnPurpose(element, by)) return;
    const cutter = by === root ? 'the edge of the window' : by === element ? 'its own box' : selector(by);
    report('text is cut off', by === root ? element : by, `${describe(element)}, by ${cutter}`);
  }

  // checkPlace reports whether a control can be seen.
  function checkPlace(control) {
    const [box] = boxesOf(control);
    if (!box) return false;
    const { x, y, by } = seen(box, control);
    if (x * y > 0.5) return true;
    // A link may be for skipping to the content, or the rest of a shortened text. A field may have a styled stand-in.
    const mayHide = control.matches('a[href*="#"],[class*=skip i],[tabindex="-1"],[type=checkbox],[type=radio],[type=file]') ||
      by !== root && control.matches('a');
    if (!by || mayHide || clipsOnPurpose(control, by)) return false;
    const where = by === root
      ? `at x=${Math.round(box.x + scrollX)}, y=${Math.round(box.y + scrollY)}, where scrolling cannot reach`
      : `outside ${selector(by)}, which hides its overflow`;
    report('a control is off screen', by === root ? control : by, `${describe(control)} is ${where}`);
    return false;
  }

  // ---- Controls and headings that are covered

  const scrolledFrom = new Map();
  function bringIntoView(element, block) {
    for (const box of [scroller, ...clippers(element)]) {
      if (!scrolledFrom.has(box)) scrolledFrom.set(box, { left: box.scrollLeft, top: box.scrollTop, behavior: 'instant' });
    }
    element.scrollIntoView({ block, behavior: 'instant' });
  }

  // coverOf returns what lies over most of a control or a text, null if nothing does, and undefined if it is out of view.
  function coverOf(node, element) {
    const [{ x, y, width, height } = {}] = boxesOf(node);
    let cover;
    for (const along of [0.5, 0.25, 0.75]) {
      const hit = width && element.getRootNode().elementFromPoint(x + width * along, y + height / 2);
      if (!hit) return cover;
      // A hit on an ancestor is a gap in the element, unless that ancestor lays a pseudo-element over its content.
      const isVeil = () => element.matches('button,input') && !hit.matches('label') &&
        pseudoStyles(hit).some((part) => part.position === 'absolute');
      if (holds(element, hit) || holds(hit, element) && !isVeil() || inside(hit, 'label')?.control === element) return null;
      cover ??= hit;
    }
    return cover;
  }

  function coversOnPurpose(element, cover) {
    const layers = below(cover, element);
    const isCardLink = element.matches('a') && inside(cover, 'a');
    if (isCardLink || layers.some((each) => each.matches(POPUP) && isShown(each))) return true;
    if ([...below(element, cover), parentOf(layers.at(-1) ?? element)].some(isWidget) || inside(element, '[aria-hidden=true]')) return true;
    // A backdrop is in order while there is something to operate on it.
    const isBackdrop = (each) => isFixed(each) && each.offsetWidth * each.offsetHeight > 0.9 * windowWidth * windowHeight;
    return layers.some(isBackdrop) && hasDialog();
  }
  const hasDialog = memo(() => matching(POPUP).some((each) => boxesOf(each).length) ||
    controls.some((each) => isFixed(each) && coverOf(each, each) === null));

  function checkCover(node) {
    const element = node instanceof Text ? parentOf(node) : node;
    let cover = coverOf(node, element);
    // A fixed bar is no fault if scrolling brings the element clear of it.
    for (const block of ['center', 'start', 'end']) {
      if (cover === null) return;
      bringIntoView(element, block);
      cover = coverOf(node, element);
    }
    if (!cover || coversOnPurpose(element, cover)) return;
    const layer = below(cover, element).find((each) => style(each).position !== 'static') ?? cover;
    const hidesIt = node === element || rgba(style(layer).backgroundColor)[3] * opacity(layer) > 0.9;
    if (hidesIt) report(node === element ? 'a control is covered' : 'text is covered', layer, `${describe(element)}, by ${describe(layer)}`);
  }

  // ---- Text that cannot be read against its background

  const palette = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
  const rgba = memo((color) => {
    palette.reset();
    palette.fillStyle = color;
    palette.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = palette.getImageData(0, 0, 1, 1).data;
    return [red, green, blue, alpha / 255];
  });
  const over = (top, under, element) => under.map((part, i) => part + (top[i] - part) * top[3] * opacity(element));
  const hex = (color) => '#' + color.map((part) => Math.round(part).toString(16).padStart(2, '0')).join('');

  function luminance(color) {
    const [red, green, blue] = color.map((part) => (part <= 10 ? part / 3294 : ((part / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  }

  const schemes = style(root).colorScheme + document.querySelector('meta[name=color-scheme]')?.content;
  const isDark = /dark/.test(schemes) && (!/light/.test(schemes) || matchMedia('(prefers-color-scheme: dark)').matches);

  // backgrounds lists the colors that layers, given top first, may come to.
  function backgrounds([layer, ...rest]) {
    if (!layer) return [isDark ? [18, 18, 18] : [255, 255, 255]];
    const { backgroundColor, backgroundImage } = style(layer);
    const colors = backgroundImage.match(/\b(rgba?|color|(ok)?l(ab|ch))\([^()]*\)/g) ?? ['transparent'];
    const grounds = backgrounds(rest).slice(0, 8).map((under) => over(rgba(backgroundColor), under, layer));
    return grounds.flatMap((ground) => colors.map((color) => over(rgba(color), ground, layer)));
  }

  // faintness words the contrast of an element's text on layers, if it is too low on every part of them.
  function faintness(element, layers) {
    const color = rgba(style(element).webkitTextFillColor);
    let words;
    for (const background of backgrounds(layers)) {
      const ink = over(color, background, element);
      const [dark, light] = [ink, background].map(luminance).sort();
      const ratio = light / dark;
      // Amber on white has little contrast by brightness, and is read by its color.
      const isVivid = ratio > 1.4 && Math.min(ink[1], background[1]) > 120 && Math.abs(ink[2] - background[2]) > 160;
      if (ratio >= MIN_CONTRAST || isVivid || color[3] < 0.05) return;
      words = `${hex(ink)} on ${hex(background)}, a contrast of ${ratio.toFixed(1)}`;
    }
    return words;
  }

  function paintsMore(layer) {
    const { backgroundImage, mixBlendMode, filter } = style(layer);
    return layer.matches('img,svg,svg *,canvas,video,iframe,object') || /url\(/.test(backgroundImage) ||
      mixBlendMode !== 'normal' || filter !== 'none' ||
      pseudoStyles(layer).some((part) => part.position !== 'static' && (part.backgroundImage !== 'none' || rgba(part.backgroundColor)[3] > 0));
  }

  // What lies beneath need not be an ancestor, so a suspect is judged again by the layers at its place.
  function checkContrast(element) {
    const { textShadow, userSelect } = style(element);
    const isOrnament = inside(element, '[aria-hidden=true],' + DISABLED) || userSelect === 'none' && !inside(element, CONTROL + ',label');
    if (textShadow !== 'none' || isOrnament) return;
    bringIntoView(element, 'center');
    const { x, y, width, height } = element.getBoundingClientRect();
    const stack = element.getRootNode().elementsFromPoint(x + width / 2, y + height / 2);
    const layers = [...new Set([...stack.slice(stack.indexOf(element), -1), body, root])];
    const words = stack.includes(element) && !layers.some(paintsMore) && faintness(element, layers);
    if (words) report('text is unreadable', words, `${describe(element)} is ${words}`);
  }

  // ---- All of them. Those that scroll come last, and put everything back before the page can notice.

  if (scope === root) checkWidth();
  texts.forEach(checkCutText);
  for (const image of matching('img')) {
    const isBroken = image.currentSrc && image.complete && !image.naturalWidth &&
      boxesOf(image).some((box) => !seen(box, image).folded);
    if (isBroken) report('an image is broken', image.currentSrc, `${describe(image)}, from ${image.currentSrc.slice(0, 120)}`);
  }
  const controls = matching(CONTROL).filter((each) => !inside(each, DISABLED) && checkPlace(each));
  const headings = texts.filter((text) => parentOf(text).closest('h1,h2') && boxesOf(text).some((box) => !seen(box, parentOf(text)).by));
  const fields = matching('input:not([type=checkbox],[type=radio],[type=range],[type=color],[type=file]),textarea,select')
    .filter((each) => each.value);
  const faint = [...new Set(texts.map(parentOf)), ...fields].filter((each) => faintness(each, lineage(each)));

  const deadline = performance.now() + HIT_TEST_MS;
  const inTime = (check) => (item) => performance.now() < deadline && check(item);
  const everythingIsHit = new CSSStyleSheet();
  everythingIsHit.replaceSync('* { pointer-events: auto !important }');
  if (faint.length > 0) {
    document.adoptedStyleSheets.push(everythingIsHit);
    faint.slice(0, 200).forEach(inTime(checkContrast));
    document.adoptedStyleSheets.pop();
  }
  // Links are many, so they have what time is left.
  [...headings, ...controls.sort((a, b) => a.matches('a') - b.matches('a'))].forEach(inTime(checkCover));
  for (const [box, place] of scrolledFrom) box.scrollTo(place);

  return [...Map.groupBy(faults, (fault) => fault.kind)].flatMap(([kind, ofKind]) => {
    const causes = [...Map.groupBy(ofKind, (fault) => fault.cause).values()];
    const lines = causes.map(([first, ...more]) => `layout: ${kind}: ${first.detail}${more.length ? ` (and ${more.length} more)` : ''}`);
    const rest = lines.splice(LINES_PER_KIND).length;
    return rest ? [...lines, `layout: ${kind} in ${rest} more places`] : lines;
  });
}
