// Runs before the page's own scripts where the page is looked at or operated, and not only read.
(() => {
  const key = Symbol.for('devinify.inspect');
  if (window[key]) return;

  // A proxy keeps the function looking native.
  const around = (owner, name, apply) => (owner[name] = new Proxy(owner[name], { apply }));

  // ---- Console messages
  // The browser shows only the top level of a logged object, and by the time we could ask for more it may have changed.

  const MAX_DEPTH = 5;
  const MAX_VALUES = 150;

  function show(value, budget, parents = []) {
    budget.left--;
    if (typeof value === 'string') return JSON.stringify(value.slice(0, 500));
    if (typeof value === 'function') return `function ${value.name}`;
    if (typeof value !== 'object' || value === null) return String(value);
    if (value instanceof Error) return parents.length ? String(value) : value + trace(value);
    if (value instanceof Date || value instanceof RegExp || value instanceof URL) return String(value);
    if (value instanceof Node) return value instanceof Element ? `<${value.localName}${value.id ? '#' + value.id : ''}>` : value.nodeName;
    if (parents.includes(value)) return '[circular]';
    const isList = Array.isArray(value) || value instanceof Set || value instanceof NodeList || (ArrayBuffer.isView(value) && Symbol.iterator in value);
    if (parents.length >= MAX_DEPTH || value === window) return isList ? '[…]' : '{…}';
    const parts = [];
    for (const member of isList || value instanceof Map ? value : Object.keys(value)) {
      if (budget.left <= 0) {
        parts.push('…');
        break;
      }
      const inner = (each) => show(each, budget, [...parents, value]);
      if (isList) parts.push(inner(member));
      else if (value instanceof Map) parts.push(`${inner(member[0])} => ${inner(member[1])}`);
      else parts.push(`${member}: ${showProperty(value, member, inner)}`);
    }
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    return isList ? `[${parts.join(', ')}]` : `${kind === 'Object' ? '' : kind + ' '}{${parts.join(', ')}}`;
  }

  // trace is an error's stack and those of its causes. sourcemap.go makes one place of each.
  function trace(error, depth = 0) {
    const frames = (String(error.stack).split('\n; caused by')[0].match(/\n +at .*/g) ?? []).join('');
    const { cause } = error;
    if (cause === undefined || depth === MAX_DEPTH) return frames + '\n';
    return `${frames}\n; caused by ${cause instanceof Error ? cause + trace(cause, depth + 1) : format([cause])}`;
  }

  // Of an uncaught error, the browser passes on only the stack.
  for (const type of ['error', 'unhandledrejection']) {
    addEventListener(type, ({ error, reason }) => {
      error ??= reason;
      if (error instanceof Error && error.cause !== undefined) Reflect.set(error, 'stack', error + trace(error));
    });
  }

  // A getter is the page's code, which logging must not run.
  function showProperty(object, name, inner) {
    const property = Object.getOwnPropertyDescriptor(object, name);
    return property.get ? '(getter)' : inner(property.value);
  }

  function format([...values]) {
    const budget = { left: MAX_VALUES };
    const text = (value) => (typeof value === 'string' ? value : show(value, budget));
    const fillIn = (mark) => {
      if (values.length === 0) return mark;
      const value = values.shift();
      return mark === '%c' ? '' : text(value);
    };
    const first = typeof values[0] === 'string' ? [values.shift().replace(/%[sdifoOc]/g, fillIn)] : [];
    return [...first, ...values.map(text)].join(' ');
  }

  for (const name of ['log', 'info', 'debug', 'warn', 'error', 'dir', 'table']) {
    around(console, name, (native, self, values) => {
      try {
        values = [format(values)];
      } catch {
        // A revoked proxy, say. The browser's own words will do.
      }
      return Reflect.apply(native, self, values);
    });
  }

  // ---- The browser's own validation, whose bubble is no part of the page

  const tell = console.debug;
  let onlyChecking = false;

  // checkValidity sends the same event, and shows nothing.
  for (const { prototype } of [HTMLFormElement, HTMLInputElement, HTMLSelectElement, HTMLTextAreaElement]) {
    around(prototype, 'checkValidity', (...args) => {
      onlyChecking = true;
      const valid = Reflect.apply(...args);
      onlyChecking = false;
      return valid;
    });
  }

  function onInvalid(event) {
    const { labels, ariaLabel, placeholder, name, id, type, validationMessage } = event.target;
    const field = (ariaLabel || labels?.[0]?.innerText || placeholder || name || id || type)?.trim();
    // A page that shows a message of its own prevents the bubble.
    if (!onlyChecking) setTimeout(() => event.defaultPrevented || tell(`The browser's validation stopped the form at "${field}": ${validationMessage}`));
  }
  addEventListener('invalid', onInvalid, true);
  around(Element.prototype, 'attachShadow', (...args) => {
    const root = Reflect.apply(...args);
    root.addEventListener('invalid', onInvalid, true);
    return root;
  });

  // ---- Responses that the page does not read, as it seldom does an error's
  // The browser leaves such a request unfinished if it may not be cached, and has no body to show for it.

  const MAX_DRAINED = 1 << 20;

  async function drain(body) {
    let length = 0;
    for await (const chunk of body) {
      length += chunk.length;
      if (length > MAX_DRAINED) return;
    }
  }

  function drainCopy(response) {
    const isStream = /stream|ndjson/.test(response.headers.get('content-type'));
    if (response.body && !isStream && /no-store/.test(response.headers.get('cache-control'))) drain(response.clone().body).catch(() => {});
    return response;
  }

  around(window, 'fetch', (...args) => Reflect.apply(...args).then(drainCopy));

  // ---- Whether scrolling can change the page. If not, a picture need not wait for it.

  let observes = false;
  const notice = (owner, name, test) => around(owner, name, (native, self, args) => {
    observes ||= test(args);
    return Reflect.apply(native, self, args);
  });
  notice(IntersectionObserver.prototype, 'observe', () => true);
  notice(EventTarget.prototype, 'addEventListener', ([type]) => type === 'scroll');
  const watchesScrolling = () => observes || Boolean(window.onscroll ?? document.onscroll ?? document.querySelector('[onscroll],iframe[loading=lazy]'));

  // ---- Checkboxes and radio buttons that hide behind a styled label
  // A snapshot leaves them out. A style sheet gives them a pixel that nobody sees, and the page's elements stay as they are.

  const exposed = new CSSStyleSheet();
  const pathTo = (element) => (element.parentElement ? `${pathTo(element.parentElement)}>:nth-child(${[...element.parentElement.children].indexOf(element) + 1})` : ':root');

  function hidesBehindLabel(input) {
    const unseen = !input.checkVisibility({ visibilityProperty: true }) || !input.offsetWidth || !input.offsetHeight || getComputedStyle(input).pointerEvents === 'none';
    return unseen && [...input.labels].some((label) => label.checkVisibility({ visibilityProperty: true }) && getComputedStyle(label).pointerEvents !== 'none');
  }

  function exposeChoices() {
    if (exposed.cssRules.length > 0) exposed.replaceSync('');
    const hidden = [...document.querySelectorAll('input[type=checkbox],input[type=radio]')].filter(hidesBehindLabel);
    if (hidden.length === 0) return;
    const look = ['display: block', 'visibility: visible', 'position: absolute', 'opacity: 0', 'width: 1px', 'height: 1px', 'pointer-events: auto', 'clip-path: inset(50%)'];
    exposed.replaceSync(`@layer { ${hidden.map(pathTo).join()} { ${look.map((rule) => rule + ' !important').join(';')} } }`);
    if (!document.adoptedStyleSheets.includes(exposed)) document.adoptedStyleSheets.push(exposed);
  }

  Object.defineProperty(window, key, { value: { exposeChoices, watchesScrolling } });
})();
