// The task table and its attempts. The address holds the whole view, so each view has a link.
// Data reaches the page as text nodes only: nothing here parses markup.
(async () => {
  "use strict";
  const PAGE_SIZE = 50, MOST_PANES = 3;
  const MARKS = { correct: "✓", wrong: "✗", abstained: "○", failed: "▲", excluded: "–" };
  const CHECK_MARKS = { pass: "✓ ", fail: "✗ ", unrun: "– " };
  const DIFF_LINES = { "+": "x-added", "-": "x-removed", "@": "x-hunk" };
  const MOST_HIGHLIGHTS = 200, AROUND_A_WORD = 160;
  const OUR_WORDS = /^\((empty|no further evidence)\)$|^\[… [\d,]+ \w+ left out;.*$/gm;
  const OUR_SUBJECTS = /\bthe (reply|answer) (?=is )/g;
  // A filter asks about single attempts, or about a whole task.
  const OF_ATTEMPTS = new Map([
    ...Object.keys(MARKS).map((verdict) => [verdict, (result) => result.verdict === verdict]),
    ["unanswered", ({ verdict }) => !["correct", "wrong"].includes(verdict)],
    ...["regressed", "fixed"].map((word) => [word, (result) => result.flags.includes(word)]),
  ]);
  const OF_TASKS = new Map([
    ["disagree", (task) => task.disagree],
    ["sometimes", (task) => askedOf(task).some((own) => share(own) > 0 && share(own) < 1)],
    ...["better", "worse"].map((word) => [word, (task) => pairs.some((pair) =>
      ["of", "than"].every((side) => !view.has(side) || view.get(side) === pair[side]) &&
      pair[word].has(task.name))]),
  ]);
  const part = (name) => document.getElementById(`x-${name}`);
  const table = part("table"), dialog = part("dialog"), section = table.closest("section");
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

  const isRight = (result) => result.verdict === "correct";
  const counts = (result) => result.verdict !== "excluded";
  const share = (results) => results.filter(isRight).length / results.filter(counts).length;
  const tally = (results) => Object.keys(MARKS)
    .map((verdict) => [verdict, results.filter((result) => result.verdict === verdict).length])
    .filter(([, count]) => count)
    .map(([verdict, count]) => [verdict, results.length > 1 ? `${count} ` : ""]);
  const badges = (results) => tally(results).map((each) => badge(...each));

  async function unpack(name) {
    const text = atob(part(name).textContent), bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Response(stream).json();
  }
  const packs = [];
  const packOf = (task) => (packs[task.pack] ??= unpack(`pack-${task.pack}`).then((pack) => ({
    sections: pack.sections.map(([kind, title, text, name, cut]) => ({ kind, title, text, name, cut })),
    tasks: new Map(pack.tasks),
  })));

  const { arms, tasks, pairs = [] } = await unpack("index");
  for (const pair of pairs) set(pair, { better: new Set(pair.better), worse: new Set(pair.worse) });
  for (const task of tasks) {
    task.results = task.results.map((results, arm) => results.map(
      ([repeat, verdict, outcome, flags]) => ({ arm, repeat, verdict, outcome, flags })));
    task.all = task.results.flat();
    const endings = new Set(task.all.flatMap((r) => [r.verdict, r.outcome, ...r.flags]));
    task.labels = [task.name, task.holdout ? "holdout" : "", ...task.tags, ...endings]
      .join(" ").toLowerCase();
    task.words = `${task.labels} ${task.about ?? ""}`.toLowerCase();
  }

  // ---- The address

  let view = new URLSearchParams(), matching = tasks, page = 1, drawnTable, turn = 0, opener;
  let printing = false, openedOnPage; // The table's page, if a link here opened the task.
  const filters = (table) => view.getAll("only").map((name) => table.get(name)).filter(Boolean);
  const queryWords = () => (view.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const armNamed = (name) => arms.findIndex((arm) => arm.name === name);
  /** The results that the filters ask about, by arm. */
  const askedOf = (task) => view.has("of") ? [task.results[armNamed(view.get("of"))] ?? []] : task.results;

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
    const wanted = JSON.stringify(["q", "only", "of", "than", "in", "page"].map((name) => view.getAll(name)));
    if (wanted !== drawnTable) {
      drawControls();
      const found = await search(() => mine !== turn);
      if (mine !== turn) return;
      [matching, drawnTable] = [found, wanted];
      holdStill();
      drawTable();
    }
    const task = tasks.find((each) => each.name === view.get("task"));
    const pack = task?.pack === undefined ? null : await packOf(task);
    if (mine !== turn) return;
    if (view.has("task")) drawTask(task, pack);
    else if (opener) closeTask();
    table.ariaBusy = "false";
  }

  // ---- The table

  function drawControls() {
    drawnTable = undefined;
    const query = view.get("q") ?? "";
    if (part("search").value !== query) part("search").value = query;
    part("deep").checked = view.get("in") !== "names";
    for (const box of boxes) box.checked = view.getAll("only").includes(box.value);
    if (part("of")) part("of").selectedIndex = armNamed(view.get("of")) + 1;
    const asked = view.getAll("only"), unboxed = asked.filter((name) =>
      (OF_ATTEMPTS.has(name) || OF_TASKS.has(name)) && !boxes.some((box) => box.value === name));
    part("narrowed").replaceChildren(...unboxed.map((name) => {
      const than = ["better", "worse"].includes(name) && view.has("than") ? ` than ${view.get("than")}` : "";
      return set(make("button", "", `Only ${name.replace("sometimes", "sometimes correct")}${than} ×`), {
        type: "button", title: "Remove this filter",
        onclick: () => go({ only: asked.filter((other) => other !== name), than: "", page: "" }),
      });
    }));
  }

  /** A shorter table would shorten the page, and so pull the controls from under the pointer. */
  function holdStill() {
    const top = Math.max(section.getBoundingClientRect().top, -innerHeight / 2);
    section.style.minHeight = `${Math.max(0, innerHeight - top)}px`;
  }

  const sectionsOf = (pack, task, { arm, repeat }) => pack.tasks.get(task.name)
    .find((attempt) => attempt[0] === arms[arm].name && attempt[1] === repeat)[2]
    .map((number) => pack.sections[number]);
  function holds(each, word) {
    if (each.kind === "facts") return false;
    if (each.searched === undefined) {
      const isRuling = each.kind === "note" || each.kind in CHECK_MARKS;
      const text = (isRuling ? each.text.replace(OUR_SUBJECTS, "") : each.text).replace(OUR_WORDS, "");
      each.searched = [each.name, text, each.cut].join("\n").toLowerCase();
    }
    return each.searched.includes(word);
  }

  /** Tasks found by their name, tags or outcomes come before those found inside an attempt. */
  async function search(outdated) {
    const words = queryWords(), ofTasks = filters(OF_TASKS), ofAttempts = filters(OF_ATTEMPTS);
    const found = [], inside = [];
    for (const task of tasks) {
      if (!ofTasks.every((passes) => passes(task))) continue;
      if (!ofAttempts.every((passes) => askedOf(task).some((own) => own.some(passes)))) continue;
      const lacking = words.filter((word) => !task.words.includes(word));
      if (!lacking.length) found.push(task);
      else if (part("deep").checked && task.pack !== undefined) {
        const pack = await packOf(task);
        if (outdated()) break;
        const numbers = new Set(pack.tasks.get(task.name)
          .filter(([arm]) => !view.has("of") || view.get("of") === arm).flatMap((attempt) => attempt[2]));
        const own = [...numbers].map((number) => pack.sections[number]);
        if (lacking.every((word) => own.some((each) => holds(each, word)))) inside.push(task);
      }
    }
    return [...found, ...inside];
  }

  function drawTable() {
    const pages = Math.max(1, Math.ceil(matching.length / PAGE_SIZE));
    page = Math.min(pages, Math.max(1, parseInt(view.get("page")) || 1));
    const first = printing ? 0 : (page - 1) * PAGE_SIZE;
    const shown = printing ? matching : matching.slice(first, first + PAGE_SIZE);
    table.tBodies[0].replaceChildren();
    for (const task of shown) table.tBodies[0].append(row(task));
    const [from, to, found, all] = [first + 1, first + shown.length, matching.length, tasks.length]
      .map((number) => number.toLocaleString("en"));
    const count = `${found === all ? "" : `${found} of `}${all} task${all === "1" ? "" : "s"}`;
    part("count").textContent = !shown.length ? "No task matches."
      : shown.length < matching.length ? `${count}; showing ${from}–${to}` : count;
    set(part("back"), { hidden: pages === 1, ariaDisabled: page === 1 });
    set(part("on"), { hidden: pages === 1, ariaDisabled: page === pages });
  }

  function row(task) {
    const about = [task.tags.join(", "), task.about].filter(Boolean).join(" · ");
    const head = make("th", "", set(make("a", "", task.name), { href: link({ task: task.name }) }),
      task.holdout && flag("holdout"), task.faulty && flag("faulty checks"),
      task.taker && flag(`step taken by ${task.taker}`),
      make("span", "x-muted x-about", about));
    const cells = task.results.map((results, arm) => {
      if (!results.length) return make("td", "x-muted", "not run");
      const cell = make("a", "", badges(results), [...new Set(results.flatMap((r) => r.flags))].map(flag));
      return make("td", "", set(cell, { href: link({ task: task.name, arm: arms[arm].name }) }));
    });
    return make("tr", "", set(head, { scope: "row" }), cells);
  }

  // ---- One task's attempts

  /** The words of the search that an attempt, and not the task's row, must account for. */
  const sought = (task) => queryWords().filter((word) => !task.labels.includes(word));

  /** How strongly the search and the filters ask for an attempt. */
  function interest(task, pack, result) {
    const own = sectionsOf(pack, task, result);
    const words = sought(task).filter((word) => own.some((each) => holds(each, word))).length;
    return 10 * words + filters(OF_ATTEMPTS).filter((passes) => passes(result)).length;
  }

  const best = (items, worth) => items.map((item) => [item, worth(item)])
    .reduce((a, b) => (b[1] > a[1] ? b : a), [undefined, -Infinity])[0];

  /** Of these arms, the weakest and the strongest, if they differ. The earlier win a tie. */
  function extremes(task, among) {
    const rate = (arm) => share(task.results[arm]), rated = among.filter((arm) => rate(arm) >= 0);
    const low = best(rated, (arm) => -rate(arm)), high = best(rated, rate);
    return low === high ? [] : [low, high];
  }

  /** The repeat to open: one that is asked for, one that shows how arms differ, or a usual one. */
  function telling(task, pack, arm, [low, high] = []) {
    const results = task.results[arm], weight = view.getAll("only").includes("disagree") ? 2 : 0.5;
    const alike = Object.fromEntries(tally(results));
    return best(results, (result) => interest(task, pack, result) +
      weight * (isRight(result) ? arm === high : arm === low && counts(result)) +
      Number(alike[result.verdict]) / results.length / 4);
  }

  /** Those that the address names; beside a single one, the other arms' or an unlike repeat. */
  function chosenResults(task, pack) {
    const tried = (arm) => task.results[arm]?.length > 0;
    const named = view.getAll("arm").map((name, at) => [armNamed(name), view.getAll("repeat")[at]])
      .filter(([arm]) => tried(arm)).slice(0, MOST_PANES);
    const pick = (arm, repeat, ends) =>
      task.results[arm].find((result) => `${result.repeat}` === repeat) ?? telling(task, pack, arm, ends);
    if (named.length > 1) {
      const ends = extremes(task, named.map(([arm]) => arm));
      return named.map(([arm, repeat]) => pick(arm, repeat, ends));
    }
    const asked = best(task.all, (result) => interest(task, pack, result) || -Infinity)?.arm;
    const lead = [named[0]?.[0], armNamed(view.get("of")), asked].find(tried);
    const rest = [...arms.keys()].sort((a, b) => arms[b].baseline - arms[a].baseline);
    const rival = armNamed(view.get("than")), all = [lead, rival, ...rest].filter(tried);
    const ends = extremes(task, tried(rival) ? all.slice(0, 2) : all);
    const shown = [...new Set([lead, ...ends, ...all].filter(tried))].slice(0, MOST_PANES)
      .map((arm) => pick(arm, arm === lead ? named[0]?.[1] : undefined, ends));
    if (shown.length > 1) return shown.sort((a, b) => a.arm - b.arm);
    const [first] = shown, others = task.all.filter((result) => result !== first);
    return [first, others.find((result) => result.verdict !== first.verdict) ?? others[0]].filter(Boolean);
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
    if (moved) (dialog.querySelector(".x-pane mark") ?? dialog.querySelector("mark"))?.scrollIntoView({ block: "center" });
  }

  function absent(task) {
    if (!task) return "This run has no such task.";
    if (!task.all.length) return "This run has no graded attempt at this task.";
    return "This task is held out, so its attempts are not in this page. To include them, add " +
      "--show-holdout; the holdout then counts as seen.";
  }

  function comparison(task, pack) {
    const results = chosenResults(task, pack), words = sought(task);
    const contents = results.map((result) => sectionsOf(pack, task, result));
    const isFound = (each) => words.some((word) => holds(each, word));
    const drawn = (each) => drawSection(each, isFound(each) ? words : []);
    const shared = contents[0].find((section) =>
      section.kind === "prompt" && contents.every((sections) => sections.includes(section)));
    const panes = results.map((result, at) => {
      const chosen = view.getAll("arm").length === 1 && view.get("arm") === arms[result.arm].name;
      const sections = contents[at].filter((section) => section !== shared);
      const events = sections.filter((section) => section.kind === "event");
      const alike = results.slice(0, at).some(({ verdict }) => verdict === result.verdict);
      return make("article", `x-pane x-${result.verdict}${chosen ? " x-chosen" : ""}${alike ? " x-alike" : ""}`,
        paneHeader(task, results, at),
        sections.filter((section) => section.kind !== "event").map(drawn),
        events.length && set(make("details", "x-transcript",
          make("summary", "", `Transcript (${events.length})`), events.flatMap(drawn)),
        { open: events.some(isFound) }));
    });
    return [armStrip(task, results, panes), task.tags.length && make("p", "x-muted", task.tags.join(", ")),
      shared && drawn(shared), make("div", "x-panes", panes)].filter(Boolean);
  }

  /** Changes one column. A repeat that was not chosen by hand is left to `telling`. */
  function show(results, at, arm, repeat = "any") {
    const next = results.map((old, n) => (n === at ? { arm, repeat } : old));
    return go({ arm: next.map((r) => arms[r.arm].name), repeat: next.map((r) => r.repeat) }, "replaceState");
  }

  const armsTried = (task) => [...arms.keys()].filter((arm) => task.results[arm].length);

  /** Every arm and its verdicts, since a column may be below the screen or not be shown at all. */
  function armStrip(task, results, panes) {
    const tried = armsTried(task), column = (arm) => results.findIndex((result) => result.arm === arm);
    const buttons = tried.map((arm) => set(make("button", "", arms[arm].name, badges(task.results[arm])), {
      type: "button", id: `x-to-${arm}`, ariaPressed: column(arm) >= 0,
      async onclick() {
        const at = column(arm) < 0 ? panes.length - 1 : column(arm);
        if (column(arm) < 0) await show(results, at, arm);
        const pane = dialog.querySelectorAll(".x-pane")[at];
        if (pane.getBoundingClientRect().top > innerHeight / 2) pane.scrollIntoView();
      },
    }));
    return tried.length > 1 && make("nav", `x-arms${tried.length > panes.length ? "" : " x-all-shown"}`, buttons);
  }

  function paneHeader(task, results, at) {
    const result = results[at], repeats = task.results[result.arm], tried = armsTried(task);
    function chooser(name, options, current, label, choose) {
      const select = make("select", "", options.map((option) => make("option", "", label(option))));
      return set(select, {
        id: `x-${name}-${at}`, ariaLabel: `${name} in column ${at + 1}`,
        selectedIndex: options.indexOf(current), onchange: () => choose(options[select.selectedIndex]),
      });
    }
    const verdicts = (arm) =>
      tally(task.results[arm]).map(([verdict, count]) => `${MARKS[verdict]} ${count}${verdict}`).join(", ");
    // The outcome of every wrong answer is "partial", even if no part of it is right.
    const says = !["correct", "wrong"].includes(result.verdict);
    return make("header", "",
      tried.length > Math.min(results.length, 2)
        ? chooser("arm", tried, result.arm, (arm) => `${arms[arm].name}: ${verdicts(arm)}`,
          (arm) => show(results, at, arm))
        : make("h3", "", arms[result.arm].name),
      badge(result.verdict), says && make("span", "x-muted", result.outcome.replace("_", " ")),
      task.taker && flag(`step taken by ${task.taker}`), result.flags.map(flag),
      repeats.length > 1 && chooser("repeat", repeats, result,
        ({ repeat, verdict }) => `repeat ${repeat}: ${MARKS[verdict]} ${verdict}`,
        ({ repeat }) => show(results, at, result.arm, repeat)));
  }

  const pattern = (words) =>
    new RegExp(`(${words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})`, "i");

  function marked(text, words) {
    if (!words.length) return [text];
    const pieces = text.split(pattern(words)), rest = pieces.splice(2 * MOST_HIGHLIGHTS).join("");
    return [...pieces.map((piece, at) => (at % 2 ? make("mark", "", piece) : piece)), rest];
  }

  /** The place of each word that stands only in what was left out. */
  function excerpts({ text, cut = "" }, words) {
    const places = words.filter((word) => !text.replace(OUR_WORDS, "").toLowerCase().includes(word))
      .map((word) => cut.search(pattern([word]))).filter((at) => at >= 0).sort((a, b) => a - b);
    return places.filter((at, n) => !n || at - places[n - 1] > AROUND_A_WORD / 2).map((at) =>
      make("pre", "x-cut", "In the part left out: …",
        marked(cut.slice(Math.max(0, at - AROUND_A_WORD), at + 2 * AROUND_A_WORD), words), "…"));
  }

  function drawSection(each, words) {
    const { kind, title, text } = each;
    if (kind === "facts") return make("p", "x-muted", text);
    if (kind === "note") return make("p", "", title && make("strong", "", `${title}: `), marked(text, words));
    const lines = kind !== "diff" ? marked(text, words)
      : text.split("\n").map((line) => make("span", DIFF_LINES[line[0]], marked(line || " ", words)));
    const body = [make("pre", "", lines), ...excerpts(each, words)];
    const heading = marked(title, words.filter((word) => each.name?.toLowerCase().includes(word)));
    if (kind === "event") return [make("h4", "", heading), ...body];
    return set(make("details", `x-${kind}`, make("summary", "", CHECK_MARKS[kind], heading), body),
      { open: words.length > 0 || (kind !== "pass" && kind !== "aside") });
  }

  /** Leaves no entry of the task in the history, so that Back does not open it again. */
  function leaveTask() {
    const goesBack = openedOnPage === (view.get("page") ?? "");
    openedOnPage = undefined;
    if (goesBack) history.back();
    else go({ task: "" }, "replaceState");
  }

  function closeTask() {
    dialog.close();
    const name = part("task").textContent;
    const link = [...table.querySelectorAll("th a")].find((a) => a.textContent === name);
    const opened = opener.isConnected && opener !== document.body;
    const stepped = table.contains(opener) && !link?.closest("tr").contains(opener);
    (opened && !stepped ? opener : link ?? part("search")).focus();
    opener = openedOnPage = undefined;
  }

  function step(by) {
    const from = matching.findIndex((task) => task.name === view.get("task")), at = from + by;
    if (from >= 0 && matching[at]) {
      const page = at < PAGE_SIZE ? "" : Math.floor(at / PAGE_SIZE) + 1;
      go({ task: matching[at].name, arm: [...new Set(view.getAll("arm"))], page }, "replaceState");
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
  part("deep").onchange = ({ target }) => go({ in: target.checked ? "" : "names", page: "" });
  for (const box of boxes) {
    box.onchange = () => {
      const others = view.getAll("only").filter((name) => name !== box.value);
      go({ only: box.checked ? [...others, box.value] : others, page: "" });
    };
  }
  if (part("of")) {
    part("of").append(...arms.map((arm) => make("option", "", arm.name)));
    part("of").onchange = ({ target }) => go({ of: arms[target.selectedIndex - 1]?.name ?? "", page: "" });
  }
  part("back").onclick = ({ target }) => turnPage(target, -1);
  part("on").onclick = ({ target }) => turnPage(target, 1);
  part("previous").onclick = () => step(-1);
  part("next").onclick = () => step(1);
  part("close").onclick = leaveTask;
  dialog.oncancel = (event) => {
    if (!event.cancelable) return;
    event.preventDefault();
    leaveTask();
  };
  dialog.onclose = () => view.has("task") && !dialog.open && leaveTask();
  dialog.onkeydown = ({ key, target, ctrlKey, metaKey, altKey }) => {
    if (ctrlKey || metaKey || altKey || target.tagName === "SELECT") return;
    if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
  };
  addEventListener("click", async (event) => {
    const address = event.target.closest("a[href^='#']")?.hash;
    if (!address?.includes("=") || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const wanted = new URLSearchParams(address.slice(1));
    if (wanted.has("task")) return void (openedOnPage = wanted.get("page") ?? "");
    event.preventDefault();
    history.pushState(null, "", address);
    await draw();
    goToTable();
  });
  function goToTable() {
    section.style.minHeight = `${innerHeight}px`;
    section.scrollIntoView();
  }
  let folded = [];
  function forPaper(on) {
    if (on === printing) return;
    printing = on;
    if (on) folded = [...document.querySelectorAll("#summary details:not([open])")];
    for (const details of folded) details.open = on;
    drawTable();
  }
  addEventListener("beforeprint", () => forPaper(true));
  addEventListener("afterprint", () => forPaper(false));
  matchMedia("print").onchange = ({ matches }) => forPaper(matches);
  addEventListener("hashchange", draw);
  await draw();
  if (location.hash.includes("=") && !dialog.open) goToTable();
})();
