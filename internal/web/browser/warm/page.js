// Runs in every document before the page's own scripts. It watches the timers
// and sockets that may yet bring content, and reads the page for settle.go.
(() => {
  const key = Symbol.for('devinify');
  if (window[key]) return;

  const now = Date.now;
  const later = window.setTimeout.bind(window);
  const cancel = window.clearTimeout.bind(window);

  // ---- Pending work

  const pending = new Map(); // id -> {source, created, due, chances, periodic}
  const emptyRuns = new Map(); // source -> runs since the text last grew
  let sockets = 0;
  let mostLetters = 0;

  // A proxy keeps the function looking native.
  const wrap = (name, apply) => {
    if (window[name]) window[name] = new Proxy(window[name], { apply });
  };

  // Work from the same source that has used up its chances is a poll or an animation.
  const expect = (id, source, delay, periodic = false) =>
    pending.set(id, { source, created: now(), due: now() + delay, chances: delay < 400 ? 3 : 1, periodic });

  // What a click or a key starts anew, such as the timer that ends a transition, is no poll.
  for (const type of ['pointerdown', 'keydown']) {
    addEventListener(type, () => {
      const running = new Set([...pending.values()].map((work) => work.source));
      for (const source of emptyRuns.keys()) if (!running.has(source)) emptyRuns.delete(source);
    }, true);
  }

  // Every `await sleep()` passes the same native callback, so those are told apart by their callers.
  function sourceOf(callback) {
    const code = Function.prototype.toString.call(callback);
    return code.endsWith('[native code] }') ? String(new Error().stack).split('\n', 8).join() : code.slice(0, 200);
  }

  function watchTimer(start, stop, { prefix = '', repeats = false, fixedDelay } = {}) {
    wrap(start, (native, self, [callback, ...rest]) => {
      const delay = fixedDelay ?? (Number(rest[0]) || 0);
      if (typeof callback !== 'function') {
        const id = Reflect.apply(native, self, [callback, ...rest]);
        expectBriefly(String(callback), delay + 1);
        return id;
      }
      const source = delay + sourceOf(callback);
      const run = function (...args) {
        emptyRuns.set(source, (emptyRuns.get(source) ?? 0) + 1);
        if (repeats && pending.has(prefix + id)) pending.get(prefix + id).due = now() + delay;
        else pending.delete(prefix + id);
        return callback.apply(this, args);
      };
      const id = Reflect.apply(native, self, [run, ...rest]);
      expect(prefix + id, source, delay, repeats);
      return id;
    });
    wrap(stop, (native, self, args) => {
      pending.delete(prefix + args[0]);
      return Reflect.apply(native, self, args);
    });
  }
  watchTimer('setTimeout', 'clearTimeout');
  watchTimer('setInterval', 'clearInterval', { repeats: true });
  watchTimer('requestAnimationFrame', 'cancelAnimationFrame', { prefix: 'frame', fixedDelay: 16 });
  watchTimer('requestIdleCallback', 'cancelIdleCallback', { prefix: 'idle', fixedDelay: 50 });

  // expectBriefly stands for work whose end may never be announced.
  function expectBriefly(source, delay) {
    const id = Symbol(source);
    const done = () => pending.delete(id) && emptyRuns.set(source, (emptyRuns.get(source) ?? 0) + 1);
    expect(id, source, delay);
    later(done, delay);
    return done;
  }

  for (const name of ['WebSocket', 'Worker']) {
    window[name] = new Proxy(window[name], {
      construct(...args) {
        const channel = Reflect.construct(...args);
        channel.addEventListener('message', expectBriefly(name, 400), { once: true });
        channel.addEventListener('close', () => sockets--);
        sockets++;
        return channel;
      },
    });
  }

  // The browser tells of the request for a shared worker's script, but never of its end.
  const sharedWorkers = [];
  if (window.SharedWorker) {
    window.SharedWorker = new Proxy(SharedWorker, {
      construct(native, args, target) {
        const worker = Reflect.construct(native, args, target);
        sharedWorkers.push(new URL(args[0], document.baseURI).href);
        expectBriefly('SharedWorker', 400);
        return worker;
      },
    });
  }

  let held = false;
  const holdNavigation = (hold) => (held = hold);

  // The browser hears of a navigation a moment after the page has asked for it.
  window.navigation?.addEventListener('navigate', (event) => {
    if (event.destination.sameDocument || event.downloadRequest !== null) return;
    if (held) event.preventDefault();
    else expectBriefly('navigate', 300);
  });

  // A page that has its text and leaves no room for more is not kept waiting for an interval's first run.
  function nextWork(since, whole) {
    let soonest = null;
    for (const work of pending.values()) {
      if (work.created < since || (emptyRuns.get(work.source) ?? 0) >= work.chances) continue;
      if (whole && work.periodic && work.due - now() > 400) continue;
      soonest = Math.min(soonest ?? Infinity, Math.max(0, work.due - now()));
    }
    const refresh = /^\s*(\d+)[^;,]*[;,]\s*\S/.exec(document.querySelector('meta[http-equiv=refresh i]:not(noscript *)')?.content);
    if (refresh && !since) soonest = Math.min(soonest ?? Infinity, Math.max(0, refresh[1] * 1000 - performance.now()));
    return soonest;
  }

  // Background tasks run only once the page has nothing more urgent queued, such as a render in slices.
  const queueDrained = () => new Promise((resolve) => {
    const limit = later(resolve, 50);
    window.scheduler?.postTask?.(() => resolve(cancel(limit)), { priority: 'background' });
  });

  // ---- Reading

  const frameDocument = (element) => (/^i?frame$/.test(element.localName) && element.contentDocument) || null;

  // shownChildren follows what is displayed: shadow roots, slots and same-origin frames.
  function shownChildren(node) {
    if (node.shadowRoot) return node.shadowRoot.childNodes;
    const assigned = node.localName === 'slot' ? node.assignedNodes?.() : null;
    if (assigned?.length) return assigned;
    return frameDocument(node)?.body?.childNodes ?? node.childNodes;
  }

  const isHidden = (element) => !element.checkVisibility() && getComputedStyle(element).display === 'none';
  const isPainted = (element) => element.checkVisibility({ opacityProperty: true, visibilityProperty: true });

  const MENU = 'nav,aside,[role=navigation],[role=banner],[role=contentinfo],:is(header,footer):not(main *,article *)';
  const LABEL = 'h1,h2,h3,h4,h5,h6,a,button,label,th,select,header';
  const SLOT = 'main,article,section,ul,ol,dl,tbody,pre,:is(div,p,span)[id],:is(main,article,section) > div';
  const BUSY = '[aria-busy=true],[role=progressbar]:not([aria-valuenow]),[class*=skeleton i],[class*=spinner i],[class*=shimmer i],[class~=loader],[class~=loading],.animate-pulse';
  const LOADING = new RegExp('^\\P{L}*(?:' + [
    '(?:loading|fetching|please wait|just a moment|one moment|redirecting|checking your browser|verifying you|connecting|initiali[sz]ing' +
      '|cargando|chargement|caricamento|carregando|wird geladen|загрузка)(?:[^.…]{0,60}(?:\\.\\.\\.|…)|, please wait|\\P{L}*)\\P{L}*$',
    'checking your browser', '(?:正在加载|加载中|載入中|読み込み中|로딩).{0,10}$',
  ].join('|') + ')', 'iu');

  // A field holds a password even while a "Show" button has made it plain text.
  const passwordFields = new WeakSet();
  const PASSWORD = /(passw(or)?d|passphrase)\W*$/i;

  function isPassword(field) {
    if (field?.localName !== 'input') return false;
    if (field.type === 'password') passwordFields.add(field);
    if (passwordFields.has(field)) return true;
    if (field.type !== 'text') return false;
    const names = [field.getAttribute('autocomplete'), field.name, field.ariaLabel, field.placeholder, field.labels[0]?.textContent];
    return names.some((name) => PASSWORD.test(name)) || /disc|circle|square/.test(getComputedStyle(field).webkitTextSecurity);
  }

  function survey(selector) {
    const seen = { letters: 0, prose: false, slot: false, pictorial: false, loading: false, saysLoading: false, found: false, frames: [], passwords: [], opaqueFrames: false };
    const visit = (node, inMenu) => {
      if (node.nodeType === Node.TEXT_NODE) {
        if (inMenu) return;
        if (node.length < 200 && LOADING.test(node.data.trim())) seen.saysLoading ||= !node.parentElement || isPainted(node.parentElement);
        // Digits count for one letter in all, so that a clock does not look like growing text.
        else seen.letters += node.data.replace(/\P{L}+/gu, '').length || (/\d/.test(node.data) ? 1 : 0);
        seen.prose ||= /\p{L}/u.test(node.data) && !/(\.\.\.|…)\s*$/.test(node.data) && !node.parentElement?.closest(LABEL);
        return;
      }
      if (node.nodeType !== Node.ELEMENT_NODE) return;
      if (selector && !seen.found) seen.found = node.matches(selector) && !isHidden(node);
      if (isPassword(node) && node.value) seen.passwords.push(node.value);
      if (node.localName === 'noscript' || isHidden(node)) return;
      inMenu ||= node.matches(MENU);
      if (!inMenu && node.matches(BUSY) && isPainted(node) && !/\S.{80}/s.test(node.innerText ?? '')) seen.loading = true;
      if (!inMenu && /^(img|canvas|video|svg|input|textarea|embed|iframe)$/.test(node.localName)) seen.pictorial = true;
      if (!inMenu && !seen.slot && !node.firstElementChild && !node.shadowRoot) seen.slot = node.matches(SLOT) && !node.textContent.trim();
      if (frameDocument(node)) seen.frames.push(node.contentWindow);
      else if (/^i?frame$/.test(node.localName)) seen.opaqueFrames = true;
      for (const child of shownChildren(node)) visit(child, inMenu);
    };
    if (document.documentElement) visit(document.documentElement, false);
    seen.loading ||= seen.saysLoading;
    return seen;
  }

  // A message often waits in place, clear, until it is due. What is clear further down appears once it is scrolled to.
  const isClear = (element) => getComputedStyle(element).opacity === '0' && (element.getBoundingClientRect().top < innerHeight || !element.offsetParent);

  // shownText sets each box apart by spaces. With capitals, it has the letters that a style makes capital as such.
  function shownText(node, capitals) {
    if (node.nodeType === Node.TEXT_NODE) {
      const style = node.parentElement && getComputedStyle(node.parentElement);
      if (style?.visibility === 'hidden') return '';
      return capitals && style?.textTransform === 'uppercase' ? node.data.toUpperCase() : node.data;
    }
    if (node.nodeType !== Node.ELEMENT_NODE || node.localName === 'noscript' || isHidden(node) || isClear(node)) return '';
    const text = Array.from(shownChildren(node), (child) => shownText(child, capitals)).join('');
    return text && /^(inline|contents)$/.test(getComputedStyle(node).display) ? text : ` ${text} `;
  }

  // findText looks for whole words in their case. Failing that, it names the words that came near.
  function findText(text) {
    const pattern = new RegExp(text.trim().replace(/[.*+?^${}()|[\]\\]/g, '\\$&').replace(/\s+/g, '\\s*'), 'gi');
    const squeeze = (words) => words.replace(/\s/g, '');
    let near;
    for (const capitals of [false, true]) {
      const shown = shownText(document.documentElement, capitals);
      for (const { 0: match, index } of shown.matchAll(pattern)) {
        // The segmenter knows that 100.50 is one word, and where words end in Chinese.
        const words = new Intl.Segmenter(undefined, { granularity: 'word' }).segment(shown);
        const last = words.containing(index + match.length - 1);
        const whole = shown.slice(words.containing(index).index, last.index + last.segment.length);
        if (squeeze(whole) === squeeze(text)) return { found: true };
        near ??= whole.replace(/\s+/g, ' ');
      }
      if (!near) break;
    }
    // Other tools take a selector here, and agents carry the habit over.
    return { near, found: /^[#.[]/.test(text) && CSS.supports(`selector(${text})`) && survey(text).found };
  }

  async function probe({ selector, text, since, eager }) {
    if (document.readyState === 'loading') {
      await new Promise((resolve) => {
        later(resolve, 100);
        document.addEventListener('readystatechange', resolve, { once: true });
      });
    }
    await queueDrained();
    let matched;
    try {
      if (selector) matched = document.querySelector(selector);
    } catch {
      return { badCSS: true };
    }
    const { letters, prose, slot, pictorial, loading, saysLoading, found, frames, passwords, opaqueFrames } = survey(selector);
    for (const frame of [window, ...frames]) frame[Symbol.for('devinify.inspect')]?.exposeChoices();
    const vacant = slot || !prose;
    const grew = letters > mostLetters;
    mostLetters = Math.max(letters, mostLetters);
    const work = [window, ...frames].map((frame) => frame[key]?.work(since, grew, !vacant && !loading)).filter(Boolean);
    const timers = work.map((each) => each.timer).filter((timer) => timer !== null);
    const state = {
      url: location.href, title: document.title, contentType: plainText() ? document.contentType : 'text/html', timeOrigin: performance.timeOrigin,
      letters, vacant, pictorial, loading, saysLoading, grew, passwords, opaqueFrames, sharedWorkers,
      inPassword: isPassword(document.activeElement),
      parsing: !parsed,
      timer: timers.length ? Math.min(...timers) : null,
      alive: work.some((each) => each.alive),
      noBody: !document.body && parsed,
      found: found || Boolean(matched?.closest('head')),
      ...(text?.trim() && findText(text)),
    };
    if (eager && (state.found || !selector && !state.parsing && !loading && letters > 0 && state.timer === null)) state.html = html();
    return state;
  }

  // Deferred and module scripts run after the document has become "interactive".
  let parsed = document.readyState !== 'loading';
  window.addEventListener('DOMContentLoaded', () => (parsed = true));
  document.addEventListener('readystatechange', () => (parsed ||= document.readyState === 'complete'));

  function work(since, grew, whole) {
    if (grew) emptyRuns.clear();
    return { timer: nextWork(since, whole), alive: pending.size + sockets > 0 };
  }

  // The browser wraps text and JSON in a page of its own, and shows XML, PDFs and images in viewers.
  const plainText = () => !document.contentType.includes('html');

  // html copies the page into a document with no window, where nothing loads or runs.
  function html(shownOnly) {
    if (plainText()) return document.querySelector('body > pre')?.textContent ?? '';
    const inert = document.implementation.createHTMLDocument('');
    const copy = (node, inBody) => {
      if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeType === Node.TEXT_NODE ? node.data : '';
      if (/^(style|noscript|template)$/.test(node.localName)) return '';
      if (shownOnly && inBody && isHidden(node)) return '';
      const unwrap = frameDocument(node) || node.localName === 'frameset' ? 'div' : node.localName === 'slot' ? 'span' : '';
      const twin = unwrap ? inert.createElement(unwrap) : inert.importNode(node, false);
      if (node.localName === 'script') return node.type.includes('json') || node.type.includes('math') ? inert.importNode(node, true) : twin;
      if (node.ownerDocument !== document) {
        for (const link of ['href', 'src']) if (typeof node[link] === 'string' && node[link]) twin.setAttribute(link, node[link]);
      }
      if (node.type === 'checkbox' || node.type === 'radio') twin.toggleAttribute('checked', node.checked);
      // Long hidden parts, such as closed tabs, are content. Short ones are leftovers, such as "Loading".
      if (inBody && isHidden(node) && node.textContent.length < 80 && !node.closest('pre,math,details,select') && !node.querySelector('pre,code,math')) {
        twin.setAttribute('hidden', '');
      }
      for (const child of shownChildren(node)) twin.append(copy(child, inBody || node.localName === 'body'));
      return twin;
    };
    return '<!DOCTYPE html>' + (document.documentElement ? copy(document.documentElement, false).outerHTML : '');
  }

  Object.defineProperty(window, key, { value: { probe, work, html, isPassword, holdNavigation } });
})();
