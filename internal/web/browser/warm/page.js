// Runs in every document before the page's own scripts. It watches the timers
// and sockets that may yet bring content, and reads the page for settle.go.
(() => {
  const key = Symbol.for('devinify');
  if (window[key]) return;

  const now = Date.now;
  const later = window.setTimeout.bind(window);

  // ---- Pending work

  const pending = new Map(); // id -> {source, delay, created, due, repeats}
  const emptyRuns = new Map(); // source -> runs since the text last grew
  const sharedWorkers = []; // The browser tells of the request for such a script, but never of its end.
  let sockets = 0;
  let mostLetters = 0;
  let held = false;

  // expect returns the function to call when the work has run.
  function expect(id, source, delay, repeats) {
    const work = { source, delay, created: now(), due: now() + delay, repeats };
    pending.set(id, work);
    return () => {
      emptyRuns.set(source, (emptyRuns.get(source) ?? 0) + 1);
      work.due = now() + delay;
      if (!repeats) pending.delete(id);
    };
  }

  // expectBriefly stands for work whose end may never be announced.
  function expectBriefly(source, delay) {
    const done = expect(Symbol(), source, delay);
    later(done, delay);
    return done;
  }

  // What a click or a key starts anew, such as the timer that ends a transition, is no poll.
  function forgetEnded() {
    const running = new Set([...pending.values()].map((work) => work.source));
    for (const source of emptyRuns.keys()) if (!running.has(source)) emptyRuns.delete(source);
  }
  addEventListener('pointerdown', forgetEnded, true);
  addEventListener('keydown', forgetEnded, true);

  // A proxy keeps the function looking native.
  const wrap = (name, traps) => (window[name] &&= new Proxy(window[name], traps));

  // Timeouts and intervals share their ids. The other kinds have their own, and a fixed delay.
  function watchTimer(start, stop, fixedDelay = '') {
    wrap(start, {
      apply(native, self, [callback, ...rest]) {
        const delay = fixedDelay || Number(rest[0]) || 0;
        const code = String(callback);
        if (typeof callback !== 'function') {
          expectBriefly(code, delay + 1);
          return native.call(self, callback, ...rest);
        }
        const id = native.call(self, function (...args) {
          ran();
          callback.apply(this, args);
        }, ...rest);
        // Every `await sleep()` passes the same native callback, so those are told apart by their callers.
        const source = code.endsWith('[native code] }') ? new Error().stack : code.slice(0, 200);
        const ran = expect(`${fixedDelay} ${id}`, delay + source, delay, start === 'setInterval');
        return id;
      },
    });
    wrap(stop, {
      apply(native, self, [id]) {
        pending.delete(`${fixedDelay} ${id}`);
        native.call(self, id);
      },
    });
  }
  watchTimer('setTimeout', 'clearTimeout');
  watchTimer('setInterval', 'clearInterval');
  watchTimer('requestAnimationFrame', 'cancelAnimationFrame', 16);
  watchTimer('requestIdleCallback', 'cancelIdleCallback', 50);

  for (const name of ['WebSocket', 'Worker', 'SharedWorker']) {
    wrap(name, {
      construct(native, args, target) {
        const channel = Reflect.construct(native, args, target);
        channel.addEventListener('message', expectBriefly(name, 400), { once: true });
        channel.addEventListener('close', () => sockets--);
        sockets++;
        if (channel.port) sharedWorkers.push(new URL(args[0], document.baseURI).href);
        return channel;
      },
    });
  }

  // The browser hears of a navigation a moment after the page has asked for it.
  window.navigation?.addEventListener('navigate', (event) => {
    if (event.destination.sameDocument || event.downloadRequest !== null) return;
    if (held) event.preventDefault();
    else expectBriefly('navigate', 300);
  });

  // timers lists the milliseconds until each piece of work that may bring content, and Infinity for a poll, an animation
  // or a socket. A page that has its text and leaves no room for more is not kept waiting for an interval's first run.
  function timers(since, grew, whole) {
    if (grew) emptyRuns.clear();
    const waits = [...pending.values()].map(({ source, delay, created, due, repeats }) => {
      const isPoll = emptyRuns.get(source) >= (delay < 400 ? 3 : 1) || whole && repeats && due - now() > 400;
      return created < since || isPoll ? Infinity : due - now();
    });
    const refresh = /^\s*(\d+)[^;,]*[;,]\s*\S/.exec(document.querySelector('meta[http-equiv=refresh i]:not(noscript *)')?.content);
    if (refresh && !since) waits.push(refresh[1] * 1000 - performance.now());
    if (sockets > 0) waits.push(Infinity);
    return waits;
  }

  // ---- Reading

  const frameDocument = (element) => (/^i?frame$/.test(element.localName) ? element.contentDocument : null);

  // shownChildren follows what is displayed: shadow roots, slots and same-origin frames.
  function shownChildren(node) {
    const assigned = node.assignedNodes?.();
    return assigned?.length ? assigned : (node.shadowRoot ?? frameDocument(node)?.body ?? node).childNodes;
  }

  const isHidden = (element) => element.localName === 'noscript' || !element.checkVisibility() && getComputedStyle(element).display === 'none';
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

  const isPassword = PASSWORD_TEST;

  // survey returns the fields of settle.go's pageState that describe what is shown.
  function survey(selector, frames = []) {
    const seen = { letters: 0, passwords: [] };
    let hasProse, hasSlot;
    (function visit(node, inMenu) {
      if (node.nodeType === Node.TEXT_NODE && !inMenu) {
        const { data, parentElement } = node;
        if (data.length < 200 && LOADING.test(data.trim())) seen.saysLoading ||= !parentElement || isPainted(parentElement);
        // Digits count for one letter in all, so that a clock does not look like growing text.
        else seen.letters += data.replace(/\P{L}+/gu, '').length || Number(/\d/.test(data));
        hasProse ||= /\p{L}/u.test(data) && !/(\.\.\.|…)\s*$/.test(data) && !parentElement?.closest(LABEL);
      }
      if (node.nodeType !== Node.ELEMENT_NODE) return;
      if (isPassword(node) && node.value) seen.passwords.push(node.value);
      if (isHidden(node)) return;
      if (selector) seen.found ||= node.matches(selector);
      inMenu ||= node.matches(MENU);
      if (!inMenu) {
        seen.loading ||= node.matches(BUSY) && isPainted(node) && !/\S.{80}/s.test(node.innerText);
        seen.pictorial ||= /^(img|canvas|video|svg|input|textarea|embed|iframe)$/.test(node.localName);
        hasSlot ||= !node.firstElementChild && !node.shadowRoot && node.matches(SLOT) && !node.textContent.trim();
      }
      if (frameDocument(node)) frames.push(node.contentWindow);
      for (const child of shownChildren(node)) visit(child, inMenu);
    })(document.documentElement ?? document);
    return { ...seen, loading: seen.loading || seen.saysLoading, vacant: hasSlot || !hasProse };
  }

  // ---- What is in the page but out of sight: a message or a drawer often waits there until it is due

  const isClear = (style) => style.opacity === '0';
  const isFolded = (element, style) => style.overflowY !== 'visible' && element.offsetHeight === 0 && !element.matches('html,body');

  function isParked(element, style) {
    if (style.position !== 'fixed') return false;
    const { top, bottom, left, right } = element.getBoundingClientRect();
    return top < bottom && (bottom <= 0 || top >= innerHeight || right <= 0 || left >= innerWidth);
  }

  let sight = { now: new Map() }; // whether each element is out of sight: now, and at the last snapshot

  // fades lists what has come into sight or gone out of it since a snapshot, which shows it either way.
  function fades(snapshots) {
    if (snapshots !== sight.snapshots) sight = { snapshots, before: sight.now };
    sight.now = new Map();
    const lines = [];
    for (const element of document.querySelectorAll('body *')) {
      if (!element.checkVisibility({ visibilityProperty: true })) continue;
      const style = getComputedStyle(element);
      const away = isClear(style) || isParked(element, style) || isFolded(element, style);
      sight.now.set(element, away);
      const words = sight.before.get(element) === !away && element.innerText?.trim();
      if (words) lines.push(`${away ? '- out of' : '+ in'} sight: ${words.replace(/\s+/g, ' ')}`);
    }
    return lines;
  }

  // fading lists the milliseconds until each transition ends that may bring an element into sight or take it away.
  const fading = () => document.getAnimations().flatMap(({ transitionProperty, effect, currentTime, playState }) => {
    const may = transitionProperty && playState === 'running' && (/height/.test(transitionProperty) ||
      effect.getKeyframes().some(isClear) || getComputedStyle(effect.target).position === 'fixed');
    return may ? [effect.getComputedTiming().endTime - currentTime] : [];
  });

  // shownText sets each box apart by spaces. With capitals, it has the letters that a style makes capital as such.
  // It leaves out the text of fields, which is still there when a form has failed.
  function shownText(node, capitals, folded) {
    if (node.nodeType === Node.TEXT_NODE) {
      const style = node.parentElement && getComputedStyle(node.parentElement);
      if (folded || style?.visibility === 'hidden' || node.parentElement?.matches('textarea,details:not([open])')) return '';
      return capitals && style?.textTransform === 'uppercase' ? node.data.toUpperCase() : node.data;
    }
    if (node.nodeType !== Node.ELEMENT_NODE) return '';
    const style = getComputedStyle(node);
    // What is clear further down appears once it is scrolled to.
    const waits = isClear(style) && (node.getBoundingClientRect().top < innerHeight || !node.offsetParent);
    if (waits || isParked(node, style) || !node.checkVisibility() && style.display !== 'contents') return '';
    folded = folded && !/fixed|absolute/.test(style.position) || isFolded(node, style);
    const caption = node.matches('input:is([type=submit],[type=button])') ? node.value : node.type === 'select-one' && node.selectedOptions?.[0]?.label;
    const text = !folded && caption || Array.from(shownChildren(node), (child) => shownText(child, capitals, folded)).join('');
    return text && /^(inline|contents)$/.test(style.display) ? text : ` ${text} `;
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

  // Deferred and module scripts run after the document has become "interactive".
  let parsed = document.readyState !== 'loading';
  addEventListener('DOMContentLoaded', () => (parsed = true));

  async function probe({ selector, text, since, eager, snapshots }) {
    await new Promise((resolve) => {
      later(resolve, 50);
      // Background tasks run only once the page has nothing more urgent queued, such as a render in slices.
      const whenIdle = () => window.scheduler?.postTask?.(resolve, { priority: 'background' });
      if (parsed) whenIdle();
      else addEventListener('DOMContentLoaded', whenIdle);
    });
    let matched;
    try {
      matched = selector && document.querySelector(selector);
    } catch {
      return { badCSS: true };
    }
    const frames = [window];
    const seen = survey(selector, frames);
    for (const frame of frames) frame[Symbol.for('devinify.inspect')]?.exposeChoices();
    const grew = seen.letters > mostLetters;
    mostLetters = Math.max(seen.letters, mostLetters);
    const waits = frames.flatMap((frame) => frame[key]?.timers(since, grew, !seen.vacant && !seen.loading) ?? []);
    if (since) waits.push(...fading());
    const state = {
      ...seen, grew, sharedWorkers,
      fades: snapshots === undefined ? [] : fades(snapshots),
      url: location.href, title: document.title, timeOrigin: performance.timeOrigin,
      contentType: plainText() ? document.contentType : 'text/html',
      inPassword: isPassword(document.activeElement),
      parsing: !parsed && document.readyState !== 'complete',
      timer: Math.min(...waits), // JSON has null for Infinity
      alive: waits.length > 0,
      noBody: !document.body && parsed,
      found: seen.found || document.head?.contains(matched || null),
      ...(text?.trim() && findText(text)),
    };
    if (eager && (state.found || !selector && parsed && !seen.loading && seen.letters > 0 && state.timer === Infinity)) state.html = html();
    return state;
  }

  // The browser wraps text and JSON in a page of its own, and shows XML, PDFs and images in viewers.
  const plainText = () => !document.contentType.includes('html');

  // html copies the page into a document with no window, where nothing loads or runs.
  function html(shownOnly) {
    if (plainText()) return document.querySelector('body > pre')?.textContent ?? '';
    const inert = document.implementation.createHTMLDocument('');
    const copy = (node, inBody) => {
      if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeType === Node.TEXT_NODE ? node.data : '';
      const hidden = inBody && isHidden(node);
      if (/^(style|noscript|template)$/.test(node.localName) || hidden && shownOnly) return '';
      const unwrap = frameDocument(node) || node.localName === 'frameset' ? 'div' : node.localName === 'slot' && 'span';
      const twin = unwrap ? inert.createElement(unwrap) : inert.importNode(node);
      if (node.localName === 'script') return /json|math/.test(node.type) ? inert.importNode(node, true) : twin;
      if (node.ownerDocument !== document) {
        for (const link of ['href', 'src']) if (typeof node[link] === 'string' && node[link]) twin.setAttribute(link, node[link]);
      }
      if (node.localName === 'input') twin.toggleAttribute('checked', node.checked);
      // Long hidden parts, such as closed tabs, are content. Short ones are leftovers, such as "Loading".
      if (hidden && node.textContent.length < 80 && !node.closest('pre,math,details,select') && !node.querySelector('pre,code,math')) {
        twin.setAttribute('hidden', '');
      }
      for (const child of shownChildren(node)) twin.append(copy(child, inBody || node.localName === 'body'));
      return twin;
    };
    return '<!DOCTYPE html>' + (document.documentElement ? copy(document.documentElement, false).outerHTML : '');
  }

  Object.defineProperty(window, key, { value: { probe, timers, html, isPassword, holdNavigation: (hold) => (held = hold) } });
})();
