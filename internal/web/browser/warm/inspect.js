// Runs before the page's own scripts where the page is looked at or operated, and not only read.
(() => {
  // A proxy keeps the function looking native.
  const around = (owner, name, apply) => (owner[name] = new Proxy(owner[name], { apply }));

  // ---- Console messages
  // The browser shows only the top level of a logged object, and by the time we could ask for more it may have changed.

  const MAX_DEPTH = 5;
  let valuesLeft;

  function show(value, parents = []) {
    valuesLeft--;
    if (typeof value === 'string') return parents.length ? JSON.stringify(value.slice(0, 500)) : value;
    if (typeof value === 'function') return `function ${value.name}`;
    if (value instanceof Error && !parents.length) return value + trace(value);
    if (value instanceof Element) return `<${value.localName}${value.id && '#' + value.id}>`;
    if (value !== Object(value) || [Error, Date, RegExp, URL, Node, Window].some((type) => value instanceof type)) return String(value);
    if (parents.includes(value)) return '[circular]';
    const isList = Symbol.iterator in value;
    const parts = [];
    // An iterator would be used up, and a getter is the page's code, which logging must not run.
    for (const member of isList && !value.next ? value : Object.keys(value)) {
      if (valuesLeft < 0 || parents.length === MAX_DEPTH) {
        parts.push('…');
        break;
      }
      const { get, value: inner } = isList ? { value: member } : Object.getOwnPropertyDescriptor(value, member);
      parts.push((isList ? '' : member + ': ') + (get ? '(getter)' : show(inner, [...parents, value])));
    }
    const kind = value[Symbol.toStringTag];
    return (kind ? kind + ' ' : '') + (isList ? `[${parts.join(', ')}]` : `{${parts.join(', ')}}`);
  }

  function format([first, ...values]) {
    valuesLeft = 150;
    const fillIn = (mark) => {
      const text = values.length > 0 ? show(values.shift()) : mark;
      return mark === '%c' ? '' : text;
    };
    return [show(first).replace(/%[sdifoOc]/g, fillIn), ...values.map((value) => show(value))].join(' ');
  }

  for (const name of ['log', 'info', 'debug', 'warn', 'error', 'dir', 'table']) {
    around(console, name, (native, self, values) => {
      try {
        if (values.length > 0) values = [format(values)];
      } catch {
        // A revoked proxy, say. The browser's own words will do.
      }
      native.apply(self, values);
    });
  }

  // trace is an error's stack and those of its causes. sourcemap.go makes one place of each.
  function trace({ stack, cause }, depth = 0) {
    const frames = /(\n +at .*)+/.exec(stack)?.[0] ?? '';
    if (cause === undefined || depth === MAX_DEPTH) return frames + '\n';
    return `${frames}\n; caused by ${cause instanceof Error ? cause + trace(cause, depth + 1) : format([cause])}`;
  }

  // Of what nobody caught, the browser passes on only an error's stack, and of any other object nothing.
  const { error: complain, debug: tell } = console;
  function explain({ reason, error = reason }) {
    if (error instanceof Error && error.cause) Reflect.set(error, 'stack', error + trace(error));
    else if (error instanceof Object && !error.stack) complain('Uncaught', error);
  }
  addEventListener('error', explain);
  addEventListener('unhandledrejection', explain);

  // ---- The browser's own validation, whose bubble is no part of the page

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
    const { labels, ariaLabel, placeholder, name, id, type, validationMessage, parentElement } = event.target;
    // A library's own select has a hidden field beside it.
    const shown = event.target.ariaHidden && parentElement?.querySelector('[role=combobox]') || event.target;
    const label = shown.ariaLabelledByElements?.[0] ?? labels?.[0];
    const field = (ariaLabel || label?.innerText || placeholder || name || id || type)?.trim();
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

  async function drain(response) {
    const isStream = /stream|ndjson/.test(response.headers.get('content-type'));
    if (isStream || !/no-store/.test(response.headers.get('cache-control'))) return;
    let room = MAX_DRAINED;
    for await (const chunk of response.clone().body) if ((room -= chunk.length) < 0) return;
  }

  around(window, 'fetch', async (...args) => {
    const response = await Reflect.apply(...args);
    drain(response).catch(() => {});
    return response;
  });

  // ---- Whether scrolling can change the page. If not, a picture need not wait for it.

  let observes = false;
  around(IntersectionObserver.prototype, 'observe', (...args) => {
    observes = true;
    return Reflect.apply(...args);
  });
  around(EventTarget.prototype, 'addEventListener', (native, self, args) => {
    observes ||= args[0] === 'scroll';
    return native.apply(self, args);
  });
  const watchesScrolling = () => observes || window.onscroll || document.onscroll ||
    document.querySelector('[onscroll],iframe[loading=lazy]');

  // ---- Checkboxes and radio buttons that hide behind a styled label
  // A snapshot leaves them out. A style sheet gives them a pixel that nobody sees, and the page's elements stay as they are.

  const exposed = new CSSStyleSheet();
  const pathTo = (element) => (element.parentElement ? `${pathTo(element.parentElement)}>:nth-child(${[...element.parentElement.children].indexOf(element) + 1})` : ':root');

  const isReachable = (element) => element.offsetWidth * element.offsetHeight > 0 &&
    getComputedStyle(element).visibility === 'visible' && getComputedStyle(element).pointerEvents !== 'none';
  const PIXEL = `display: block; visibility: visible; position: absolute; opacity: 0; width: 1px; height: 1px;
    pointer-events: auto; clip-path: inset(50%);`.replaceAll(';', ' !important;');

  function exposeChoices() {
    if (exposed.cssRules.length > 0) exposed.replaceSync('');
    const hidden = [...document.querySelectorAll('input[type=checkbox],input[type=radio]')]
      .filter((input) => !isReachable(input) && [...input.labels].some(isReachable));
    if (hidden.length === 0) return;
    exposed.replaceSync(`@layer { ${hidden.map(pathTo).join()} { ${PIXEL} } }`);
    if (!document.adoptedStyleSheets.includes(exposed)) document.adoptedStyleSheets.push(exposed);
  }

  Object.defineProperty(window, Symbol.for('devinify.inspect'), { value: { exposeChoices, watchesScrolling } });
})();
