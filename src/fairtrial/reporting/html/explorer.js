// The task table and its attempts. The address holds the whole view, so each view has a link.
// Data reaches the page as text nodes only: nothing here parses markup.
(async () => {
  "use strict";
  const PAGE_SIZE = 50, MOST_PANES = 3;
  const MARKS = { correct: "✓", wrong: "✗", abstained: "○", failed: "▲", excluded: "–" };
  const CHECK_MARKS = { pass: "✓ ", fail: "✗ ", unrun: "– " };
  const DIFF_LINES = { "+": "x-added", "-": "x-removed", "@": "x-hunk" };
  const FILTERS = {
    wrong: (task) => task.all.some((result) => result.verdict === "wrong"),
    unanswered: (task) => task.all.some(({ verdict }) => !["correct", "wrong"].includes(verdict)),
    disagree: (task) => task.disagree,
    regressed: (task) => task.all.some((result) => result.regressed),
  };
  const part = (name) => document.getElementById(`x-${name}`);
  const table = part("table"), dialog = part("dialog");
  const boxes = [...document.querySelectorAll(".x-controls [name=only]")];

  function make(tag, className, ...children) {
    const element = document.createElement(tag);
    if (className) element.className = className;
    element.append(...children.flat().filter(Boolean));
    return element;
  }
  const set = Object.assign;
  const flag = (text) => make("span", "x-flag", text);
  const badge = (verdict, count = "") =>
    make("span", `x-badge x-${verdict}`, `${MARKS[verdict]} ${count}${verdict}`);

  async function unpack(name) {
    const text = atob(part(name).textContent), bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Response(stream).json();
  }
  const packs = [];
  const packOf = (task) => (packs[task.pack] ??= unpack(`pack-${task.pack}`).then((pack) => ({
    sections: pack.sections.map(([kind, title, text]) => ({ kind, title, text })),
    tasks: new Map(pack.tasks),
  })));

  const { arms, tasks } = await unpack("index");
  for (const task of tasks) {
    task.results = task.results.map((results, arm) => results.map(
      ([repeat, verdict, outcome, regressed]) => ({ arm, repeat, verdict, outcome, regressed })));
    task.all = task.results.flat();
    const endings = new Set(task.all.flatMap((result) => [result.verdict, result.outcome]));
    task.words = [task.name, task.about, task.holdout ? "holdout" : "", ...task.tags, ...endings]
      .join(" ").toLowerCase();
  }

  // ---- The address

  let view = new URLSearchParams(), matching = tasks, page = 1, drawnTable, turn = 0, opener;

  function link(changes) {
    const next = new URLSearchParams(view);
    for (const [name, values] of Object.entries({ arm: [], repeat: [], ...changes })) {
      next.delete(name);
      for (const value of [values].flat()) if (value !== "") next.append(name, value);
    }
    return `#${next.toString() || "tasks"}`;
  }

  function go(changes, how = "pushState") {
    history[how](null, "", link(changes));
    return draw();
  }

  async function draw() {
    const mine = ++turn;
    view = new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");
    table.ariaBusy = "true";
    const wanted = JSON.stringify(["q", "only", "in", "page"].map((name) => view.getAll(name)));
    if (wanted !== drawnTable) {
      drawControls();
      const found = await search(() => mine !== turn);
      if (mine !== turn) return;
      [matching, drawnTable] = [found, wanted];
      drawTable();
    }
    const task = tasks.find((each) => each.name === view.get("task"));
    const pack = task?.pack === undefined ? null : await packOf(task);
    if (mine !== turn) return;
    if (view.has("task")) drawTask(task, pack);
    else if (dialog.open) closeTask();
    table.ariaBusy = "false";
  }

  // ---- The table

  function drawControls() {
    drawnTable = undefined;
    const query = view.get("q") ?? "";
    if (part("search").value !== query) part("search").value = query;
    part("deep").checked = view.has("in");
    for (const box of boxes) box.checked = view.getAll("only").includes(box.value);
  }

  async function search(outdated) {
    const query = (view.get("q") ?? "").trim().toLowerCase(), words = query.split(/\s+/);
    const filters = boxes.filter((box) => box.checked).map((box) => FILTERS[box.value]);
    const deep = view.has("in"), found = [];
    for (const task of tasks) {
      if (!filters.every((passes) => passes(task))) continue;
      if (words.every((word) => task.words.includes(word))) found.push(task);
      else if (deep && task.pack !== undefined) {
        const pack = await packOf(task);
        if (outdated()) break;
        task.inside ??= [...new Set(pack.tasks.get(task.name).flatMap((attempt) => attempt[2]))]
          .map((at) => `${pack.sections[at].title}\n${pack.sections[at].text}`).join("\n").toLowerCase();
        if (task.inside.includes(query)) found.push(task);
      }
    }
    return found;
  }

  function drawTable() {
    const pages = Math.max(1, Math.ceil(matching.length / PAGE_SIZE));
    page = Math.min(pages, Math.max(1, parseInt(view.get("page")) || 1));
    const first = (page - 1) * PAGE_SIZE, shown = matching.slice(first, first + PAGE_SIZE);
    table.tBodies[0].replaceChildren(...shown.map(row));
    const [from, to, found, all] = [first + 1, first + shown.length, matching.length, tasks.length]
      .map((number) => number.toLocaleString("en"));
    const count = `${found === all ? "" : `${found} of `}${all} task${all === "1" ? "" : "s"}`;
    part("count").textContent = !shown.length ? "No task matches."
      : pages > 1 ? `${count}; showing ${from}–${to}` : count;
    set(part("back"), { hidden: pages === 1, ariaDisabled: page === 1 });
    set(part("on"), { hidden: pages === 1, ariaDisabled: page === pages });
  }

  function row(task) {
    const about = [task.tags.join(", "), task.about].filter(Boolean).join(" · ");
    const head = make("th", "", set(make("a", "", task.name), { href: link({ task: task.name }) }),
      task.holdout && flag("holdout"), task.faulty && flag("faulty checks"),
      make("span", "x-muted x-about", about));
    const cells = task.results.map((results, arm) => {
      if (!results.length) return make("td", "x-muted", "not run");
      const badges = Object.keys(MARKS).map((verdict) => {
        const count = results.filter((result) => result.verdict === verdict).length;
        return count && badge(verdict, results.length > 1 ? `${count} ` : "");
      });
      const cell = make("a", "", badges, results.some((r) => r.regressed) && flag("regressed"));
      return make("td", "", set(cell, { href: link({ task: task.name, arm: arms[arm].name }) }));
    });
    return make("tr", "", set(head, { scope: "row" }), cells);
  }

  // ---- One task's attempts

  /** The repeat to open first: one that the filters ask for, or else one of the usual verdict. */
  function telling(results) {
    const asked = results.find((result) => boxes.some((box) =>
      box.checked && FILTERS[box.value]({ all: [result] })));
    const alike = Object.keys(MARKS).map((verdict) => results.filter((r) => r.verdict === verdict));
    return asked ?? alike.sort((a, b) => b.length - a.length)[0][0];
  }

  /** Those that the address names; beside a single one, the other arms' or an unlike repeat. */
  function chosenResults(task) {
    const named = view.getAll("arm").flatMap((name, at) => {
      const results = task.results[arms.findIndex((arm) => arm.name === name)] ?? [];
      const repeat = view.getAll("repeat")[at];
      return results.find((result) => `${result.repeat}` === repeat) ?? telling(results) ?? [];
    });
    if (named.length > 1) return named.slice(0, MOST_PANES);
    const each = task.results.map(telling).filter(Boolean), first = named[0] ?? each[0];
    const others = each.filter((result) => result.arm !== first.arm)
      .sort((a, b) => arms[b.arm].baseline - arms[a.arm].baseline);
    if (others.length) return [first, ...others].slice(0, MOST_PANES).sort((a, b) => a.arm - b.arm);
    const rest = task.all.filter((result) => result !== first);
    return [first, rest.find((result) => result.verdict !== first.verdict) ?? rest[0]].filter(Boolean);
  }

  function drawTask(task, pack) {
    const moved = !dialog.open || part("task").textContent !== view.get("task");
    const focused = document.activeElement, at = matching.indexOf(task);
    part("task").textContent = view.get("task");
    part("previous").ariaDisabled = at <= 0;
    part("next").ariaDisabled = at < 0 || at === matching.length - 1;
    part("attempts").replaceChildren(...(pack ? comparison(task, pack) : [make("p", "", absent(task))]));
    if (!dialog.open) {
      opener = focused;
      dialog.showModal();
    }
    if (moved) dialog.scrollTop = 0;
    const again = dialog.contains(focused) ? focused : !moved && document.getElementById(focused.id);
    (again || part("task")).focus();
  }

  function absent(task) {
    if (!task) return "This run has no such task.";
    if (!task.all.length) return "This run has no graded attempt at this task.";
    return "This task is held out, so its attempts are not in this page. To include them, add " +
      "--show-holdout; the holdout then counts as seen.";
  }

  function comparison(task, pack) {
    const results = chosenResults(task);
    const contents = results.map(({ arm, repeat }) => pack.tasks.get(task.name)
      .find((attempt) => attempt[0] === arms[arm].name && attempt[1] === repeat)[2]
      .map((number) => pack.sections[number]));
    const shared = contents[0].find((section) =>
      section.kind === "prompt" && contents.every((sections) => sections.includes(section)));
    const panes = results.map((result, at) => {
      const chosen = view.getAll("arm").length === 1 && view.get("arm") === arms[result.arm].name;
      const sections = contents[at].filter((section) => section !== shared);
      const events = sections.filter((section) => section.kind === "event");
      return make("article", `x-pane x-${result.verdict}${chosen ? " x-chosen" : ""}`,
        paneHeader(task, results, at),
        sections.filter((section) => section.kind !== "event").map(drawSection),
        events.length && make("details", "x-transcript",
          make("summary", "", `Transcript (${events.length})`),
          events.flatMap(({ title, text }) => [make("h4", "", title), make("pre", "", text)])));
    });
    return [task.tags.length && make("p", "x-muted", task.tags.join(", ")),
      shared && drawSection(shared), make("div", "x-panes", panes)].filter(Boolean);
  }

  function paneHeader(task, results, at) {
    const result = results[at], repeats = task.results[result.arm];
    function chooser(name, options, current, label) {
      const select = make("select", "", options.map((option) => make("option", "", label(option))));
      return set(select, {
        id: `x-${name}-${at}`, ariaLabel: `${name} in column ${at + 1}`,
        selectedIndex: options.findIndex((option) => option[name] === current),
        onchange() {
          const next = results.map((old, n) => (n === at ? options[select.selectedIndex] : old));
          go({ arm: next.map((r) => arms[r.arm].name), repeat: next.map((r) => r.repeat) });
        },
      });
    }
    const each = task.results.map(telling).filter(Boolean);
    return make("header", "",
      each.length > Math.min(results.length, 2)
        ? chooser("arm", each, result.arm, (option) => arms[option.arm].name)
        : make("h3", "", arms[result.arm].name),
      badge(result.verdict), make("span", "x-muted", result.outcome.replace("_", " ")),
      result.regressed && flag("regressed"),
      repeats.length > 1 && chooser("repeat", repeats, result.repeat,
        ({ repeat, verdict }) => `repeat ${repeat}: ${MARKS[verdict]} ${verdict}`));
  }

  function drawSection({ kind, title, text }) {
    if (kind === "facts") return make("p", "x-muted", text);
    if (kind === "note") return make("p", "", title && make("strong", "", `${title}: `), text);
    const lines = kind !== "diff" ? text
      : text.split("\n").map((line) => make("span", DIFF_LINES[line[0]], line || " "));
    const summary = make("summary", "", CHECK_MARKS[kind], title);
    return set(make("details", `x-${kind}`, summary, make("pre", "", lines)),
      { open: kind !== "pass" && kind !== "aside" });
  }

  function closeTask() {
    dialog.close();
    const name = part("task").textContent;
    const link = [...table.querySelectorAll("th a")].find((a) => a.textContent === name);
    const opened = opener.isConnected && opener !== document.body;
    const stepped = table.contains(opener) && !link?.closest("tr").contains(opener);
    (opened && !stepped ? opener : link ?? part("search")).focus();
  }

  function step(by) {
    const from = matching.findIndex((task) => task.name === view.get("task")), at = from + by;
    if (from >= 0 && matching[at]) {
      go({ task: matching[at].name, page: at < PAGE_SIZE ? "" : Math.floor(at / PAGE_SIZE) + 1 });
    }
  }

  async function turnPage(button, by) {
    if (button.ariaDisabled === "true") return;
    await go({ page: page + by });
    table.querySelector("th a").focus();
  }

  // ---- Wiring

  table.tHead.append(make("tr", "", [{ name: "Task" }, ...arms].map((arm) =>
    set(make("th", "", arm.name, arm.baseline && flag("baseline")), { scope: "col" }))));
  // One entry in the history for a whole search, not one for each key.
  part("search").oninput = ({ target }) =>
    go({ q: target.value, page: "" }, view.has("q") ? "replaceState" : "pushState");
  part("deep").onchange = ({ target }) => go({ in: target.checked ? "attempts" : "", page: "" });
  const filter = () => go({ only: boxes.filter((b) => b.checked).map((b) => b.value), page: "" });
  for (const box of boxes) box.onchange = filter;
  part("back").onclick = ({ target }) => turnPage(target, -1);
  part("on").onclick = ({ target }) => turnPage(target, 1);
  part("previous").onclick = () => step(-1);
  part("next").onclick = () => step(1);
  part("close").onclick = () => go({ task: "" });
  dialog.onclose = () => view.has("task") && !dialog.open && go({ task: "" }).then(closeTask);
  dialog.onkeydown = ({ key, target, ctrlKey, metaKey, altKey }) => {
    if (ctrlKey || metaKey || altKey || target.tagName === "SELECT") return;
    if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
  };
  addEventListener("hashchange", draw);
  await draw();
  if (location.hash.includes("=") && !dialog.open) table.closest("section").scrollIntoView();
})();
