// The figures of a large run are still being worked out. Each request waits a little for them.
for (let waiting = document.getElementById("summary"); waiting;) {
  await new Promise((resolve) => setTimeout(resolve, 500));
  const text = await fetch(location.href).then((response) => response.text(), () => null);
  if (text === null) {
    for (const line of waiting.querySelectorAll("[role=status]")) line.textContent = "The viewer no longer answers.";
    break;
  }
  const next = new DOMParser().parseFromString(text, "text/html");
  if (!next.querySelector("[aria-busy=true]")) {
    waiting.replaceWith(next.getElementById("summary") ?? next.querySelector("[role=alert]") ?? text);
    waiting = null;
  }
}
