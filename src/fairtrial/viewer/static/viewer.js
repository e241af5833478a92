// Keeps a page up to date. All markup comes from the server, which has escaped every text in it.
"use strict";
(() => {
  const PAGE = 50;
  const pause = (ms) => new Promise((wake) => setTimeout(wake, ms));
  const parsed = (text) => new DOMParser().parseFromString(text, "text/html");

  /** The text at an address, once the server has it ready. */
  async function get(address) {
    for (;;) {
      const response = await fetch(address);
      if (response.status === 202) await pause(400);
      else if (response.ok) return response.text();
      else throw new Error(parsed(await response.text()).querySelector("[role=alert]")?.textContent ?? "The viewer refused.");
    }
  }

  function complain(error) {
    const notice = document.getElementById("trouble");
    const ended = "The viewer does not answer, so this page is no longer up to date. Start `fairtrial view` again, and open its new address.";
    notice.textContent = error instanceof TypeError ? ended : error.message;
    notice.hidden = false;
  }

  /** The parts that would have kept the page from opening at once. */
  async function loadParts() {
    for (const part of document.querySelectorAll("[data-load]")) {
      const text = await get(part.dataset.load);
      part.replaceChildren(...parsed(text).body.childNodes);
      part.removeAttribute("data-load");
      part.ariaBusy = null;
    }
  }

  async function awaitStatistics() {
    const waiting = document.querySelector("[data-wait]");
    if (!waiting) return;
    await get(waiting.dataset.wait);
    const address = new URL(location);
    address.searchParams.set("since", waiting.dataset.since);
    location.replace(address);
  }

  /** A search inside attempts comes in pieces, until a page is full. */
  async function searchOn(most) {
    const rows = document.querySelector("#listed tbody");
    let link;
    while ((link = document.querySelector("[data-search-on]")) && rows.children.length < most) {
      link.hidden = true;
      const next = parsed(await get(link.href));
      if (!rows.isConnected) return; // Another search has begun.
      rows.append(...next.querySelectorAll("#listed tbody tr"));
      link.parentNode.replaceWith(next.querySelector("#listed .v-pager"));
    }
  }

  function replaceLiveParts(next) {
    const focused = document.activeElement?.getAttribute("href");
    for (const part of document.querySelectorAll("[data-live]")) {
      const fresh = next.getElementById(part.id);
      // Counts that are already here would otherwise blink at each change.
      for (const late of fresh?.querySelectorAll("[data-load][id]") ?? []) {
        const here = document.getElementById(late.id);
        if (here) late.replaceChildren(...here.cloneNode(true).childNodes);
      }
      if (fresh && !fresh.isEqualNode(part)) part.replaceWith(fresh);
    }
    if (focused && document.activeElement === document.body) {
      [...document.links].find((link) => link.getAttribute("href") === focused)?.focus({ preventScroll: true });
    }
    document.title = next.title;
  }

  /** It rests for several times as long as it worked, to leave the machine to the run. */
  async function follow() {
    let mark = document.querySelector("meta[name=revision]"), took = 0;
    while (mark) {
      await pause(Math.max(1000, 4 * took));
      if (document.hidden || !getSelection().isCollapsed) continue;
      const began = performance.now();
      if ((await get(mark.dataset.from)) !== mark.content) {
        const next = parsed(await get(location.href));
        mark = next.querySelector("meta[name=revision]");
        replaceLiveParts(next);
        await loadParts();
      }
      took = performance.now() - began;
    }
  }

  /** Only the list is replaced, so that the controls stay under the pointer. */
  let turn = 0;
  async function narrow(form) {
    const mine = ++turn, query = new URLSearchParams(new FormData(form));
    const listed = parsed(await get(`${form.action}?${query}`)).getElementById("listed");
    if (mine !== turn) return;
    if (!listed) return form.submit(); // It waits for the statistics.
    const section = form.closest("section");
    section.style.minHeight = `${Math.max(0, innerHeight - section.getBoundingClientRect().top)}px`;
    history.pushState(null, "", `?${query}`);
    shown = location.search;
    document.getElementById("listed").replaceWith(listed);
    await searchOn(PAGE);
  }

  /** A browser does not wait for a request before it prints, unless the request blocks. */
  let onScreen, folded = [];
  function forPaper(on) {
    const listed = document.getElementById("listed"), form = document.querySelector(".v-filters");
    if (!listed || on === Boolean(onScreen)) return;
    if (on) folded = [...document.querySelectorAll("#summary details:not([open])")];
    for (const details of folded) details.open = on;
    if (!on) {
      listed.replaceWith(onScreen);
      onScreen = undefined;
      return;
    }
    onScreen = listed;
    if (!listed.querySelector("[rel=prev], [rel=next]:not([data-search-on])")) return;
    const request = new XMLHttpRequest();
    request.open("GET", `${form.action}${location.search || "?"}&all=1`, false);
    request.send();
    listed.replaceWith(parsed(request.responseText).getElementById("listed") ?? listed);
  }

  let shown = location.search;
  addEventListener("popstate", () => shown !== location.search && location.reload());
  addEventListener("beforeprint", () => forPaper(true));
  addEventListener("afterprint", () => forPaper(false));
  matchMedia("print").onchange = ({ matches }) => forPaper(matches);
  document.querySelector(".v-filters")?.addEventListener("submit", (event) => {
    event.preventDefault();
    narrow(event.target).catch(complain);
  });
  for (const choice of document.querySelectorAll(".v-filters select")) {
    choice.addEventListener("change", () => choice.form.requestSubmit());
  }
  document.addEventListener("click", (event) => {
    if (!event.target.matches("[data-search-on]")) return;
    event.preventDefault();
    searchOn(document.querySelectorAll("#listed tbody tr").length + PAGE).catch(complain);
  });
  Promise.all([awaitStatistics(), searchOn(PAGE), loadParts().then(follow)]).catch(complain);
})();
