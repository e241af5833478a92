// One thing happens at a time. A ruling names the attempt on the screen by its code, and the page
// moves on only once the store has it. Models' text is only ever set as text.
const part = (name) => document.getElementById(`l-${name}`);
const root = part("walk"), note = part("note"), asked = JSON.parse(root.dataset.start);
// After a ruling the page waits until no key has come for this long, so that the second half of a
// double press falls on the attempt that was read, and does nothing.
const QUIET_MS = 300;
const IMAGE = /\.(png|jpe?g|gif|webp)$/i;

let walk, place = 0, shown = null, step = 0, busy = false, lastPress = -Infinity, lastStray = -Infinity;
const drafts = new Map(); // notes that are typed and not yet stored, by code and step
const trail = []; // the places that were shown, for Back

const question = () => shown.questions[step];
const draftKey = () => `${shown.code} ${step}`;
const open = (each) => each.passed === null;
const word = (passed) => (passed ? "pass" : "fail");

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

function tell(name, text) {
  Object.assign(part(name), { textContent: text ?? "", hidden: !text });
}

async function post(path, body) {
  const response = await fetch(`${root.dataset.base}/${path}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(120_000),
  }).catch(() => { throw new Error("the viewer does not answer"); });
  const answer = await response.json().catch(() => null);
  if (!response.ok || !answer) throw new Error(answer?.error ?? `the viewer answered ${response.status}`);
  return answer;
}

async function act(work) {
  lastPress = performance.now();
  if (busy) return;
  root.ariaBusy = busy = note.readOnly = true;
  tell("error", "");
  try {
    await work();
  } catch (error) {
    tell("error", `That did not work: ${error.message}. Stored labels are kept. Try again.`);
  } finally {
    if (walk) drawPanel();
    root.ariaBusy = busy = note.readOnly = false;
  }
}

async function quiet() {
  for (let left; (left = lastPress + QUIET_MS - performance.now()) > 0;) {
    await new Promise((resolve) => setTimeout(resolve, left));
  }
}

// Drawing

function card(title, ...body) {
  return make("section", { className: "card" }, make("h2", {}, title), ...body);
}

function drawPart([title, text, isFile], number) {
  if (!isFile) return card(title, make("pre", {}, text));
  const href = `${root.dataset.base}/file?${new URLSearchParams({ code: shown.code, part: number })}`;
  const image = IMAGE.test(title) && make("img", { src: href, alt: "" });
  return card(title, make("a", { href, download: "" }, `Download (${text})`), image);
}

function drawWork() {
  const checks = shown.asked.map((line) => make("li", {}, line));
  part("work").replaceChildren(
    card("Task", make("pre", {}, shown.task)),
    ...(shown.parts.length ? shown.parts.map(drawPart) : [card("Reply", make("pre", {}, "(nothing)"))]),
    ...(checks.length ? [card("To pass", make("ul", {}, ...checks))] : []),
  );
  scrollTo(0, 0);
}

function drawPanel() {
  const total = walk.codes.length, done = walk.done.filter(Boolean).length;
  const ending = done === total ? "The sample is labelled" : "The end of the sample";
  part("place").textContent = shown ? `Attempt ${place + 1} of ${total}` : place < total ? "The sample" : ending;
  part("count").textContent = `${done} of ${total} labelled`;
  Object.assign(part("progress"), { max: total, value: done });
  part("work").hidden = part("asking").hidden = !shown;
  part("end").hidden = place < total;
  part("pass").disabled = part("fail").disabled = part("skip").disabled = !shown;
  part("back").disabled = !trail.length && place === 0 && step === 0;
  for (const passed of [true, false]) part(word(passed)).ariaPressed = !!shown && question().passed === passed;
  if (!shown) return;
  const { statement, passed } = question(), statements = shown.questions.length - 1;
  const given = passed === null ? "" : ` · labelled ${word(passed)}`;
  part("step").textContent = (statement === null ? "The whole attempt" : `Statement ${step + 1} of ${statements}`) + given;
  part("question").textContent = statement ?? "Should it count as correct?";
  part("skip").firstChild.textContent = passed === null ? "Skip " : "Next ";
  note.value = drafts.get(draftKey()) ?? question().note;
}

// Moving

async function load(at) {
  const found = await post("show", { code: walk.codes[at], statements: asked.statements, sampled: walk.sampled });
  walk.done[at] = !found.questions.some(open);
  return found;
}

function display(at, found, atStep) {
  [place, shown, step] = [at, found, atStep];
  drawWork();
}

function leave() {
  if (shown || place === walk.codes.length) trail.push(place);
}

// To the first attempt from here that lacks a label. Another tab may have given it one meanwhile.
async function advance(from) {
  for (let at = from; at < walk.codes.length; at++) {
    const found = !walk.done[at] && await load(at);
    if (walk.done[at]) continue;
    await quiet();
    leave();
    return display(at, found, found.questions.findIndex(open));
  }
  await finish();
}

async function finish() {
  const now = await post("start", asked);
  const labelled = new Set(now.codes.filter((_, at) => now.done[at]));
  walk.done = walk.codes.map((code, at) => walk.done[at] || labelled.has(code));
  const { agreement } = await post("agreement", { code: walk.codes[0] });
  const skipped = walk.done.filter((done) => !done).length;
  await quiet();
  if (shown) leave();
  [place, shown, step] = [walk.codes.length, null, 0];
  part("agreement").textContent = agreement ?? "There is no label yet to set beside the judge's rulings.";
  part("rest").textContent = skipped ? `${skipped} skipped. They come first next time.`
    : walk.sampled ? "The run's report now uses these labels." : "These labels do not count as a random sample.";
  part("skipped").hidden = !skipped;
  part("more").hidden = asked.size >= now.drawable;
  scrollTo(0, 0);
}

async function forward() {
  if (step + 1 === shown.questions.length) return advance(place + 1);
  await quiet();
  step += 1;
}

async function back() {
  if (shown && step > 0) return void (step -= 1);
  const at = Math.min(trail.at(-1) ?? place - 1, walk.codes.length - 1);
  if (at < 0) return;
  const found = await load(at);
  trail.pop();
  part("status").textContent = "";
  display(at, found, found.questions.length - 1);
}

async function rule(passed) {
  const was = question();
  part("status").textContent = "Storing…";
  const { stored, now } = await post("rule", {
    code: shown.code,
    question: was.statement === null ? null : step,
    passed,
    note: note.value.trim(),
    replaces: was.passed,
    walk_drawable: walk.sampled ? walk.drawable : null,
  }).catch((error) => {
    part("status").textContent = "This label may not be stored.";
    throw error;
  });
  shown.questions[step] = now;
  walk.done[place] = !shown.questions.some(open);
  if (!stored) {
    part("status").textContent = "Not stored.";
    await quiet();
    return tell("error", `This was labelled ${word(now.passed)} elsewhere meanwhile. Rule again to replace that, or go on.`);
  }
  drafts.delete(draftKey());
  for (const each of [true, false]) part(word(each)).ariaPressed = each === passed;
  const about = was.statement === null ? "" : `, statement ${step + 1}`;
  part("status").textContent = `Stored ${word(passed)} on attempt ${place + 1}${about}.`;
  await forward();
}

// Input

const ACTIONS = {
  pass: () => shown && rule(true),
  fail: () => shown && rule(false),
  skip: () => shown && forward(),
  back: () => walk && back(),
  skipped: () => advance(0),
};
const KEYS = { p: "pass", f: "fail", s: "skip", b: "back", ArrowRight: "skip", ArrowLeft: "back" };

for (const [name, work] of Object.entries(ACTIONS)) part(name).onclick = () => act(work);

note.oninput = () => {
  if (note.value === question().note) drafts.delete(draftKey());
  else drafts.set(draftKey(), note.value);
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target === note) {
    if (event.key === "Escape" || (event.key === "Enter" && !event.shiftKey)) {
      event.preventDefault();
      note.blur();
    }
    return;
  }
  if (event.target.closest("input")) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key, now = performance.now();
  if (event.repeat) {
    if (key === "Enter") event.preventDefault(); // which would click the focused button again
  } else if (key === "n" && shown && !busy) {
    event.preventDefault();
    note.focus();
  } else if (Object.hasOwn(KEYS, key) && now - lastStray > 2 * QUIET_MS) {
    act(ACTIONS[KEYS[key]]);
  } else if (key.length === 1 && (key !== " " || now - lastStray <= 2 * QUIET_MS)) {
    // Words that were meant for the note must not rule on one attempt after another.
    lastStray = lastPress = now;
    if (!busy) part("status").textContent = "To write a note, press N first.";
  }
});

addEventListener("beforeunload", (event) => {
  if (drafts.size) event.preventDefault();
});

await act(async () => {
  lastPress = -Infinity;
  walk = await post("start", asked).catch((error) => {
    part("place").textContent = "The sample cannot be drawn";
    throw error;
  });
  tell("warning", walk.warning && `${walk.warning[0].toUpperCase()}${walk.warning.slice(1)}.`);
  await advance(0);
});
