// Keeps the thread fresh. Without this script the page still works, by reloading.
const thread = document.getElementById("thread");
const latest = () => document.querySelector("#latest:not(.customer)")?.textContent ?? "";

function show(html) {
  const [before, focused] = [latest(), thread.contains(document.activeElement) && document.activeElement];
  thread.innerHTML = html;
  if (latest() && latest() !== before) {
    const count = thread.querySelectorAll(".message").length;
    document.getElementById("news").textContent = `A reply has come. It is message ${count}, the last.`;
  }
  if (focused) {
    // The keyboard keeps its place, though the element that it was on has been replaced.
    const same = [...thread.querySelectorAll("a, button")].find((other) => other.isEqualNode(focused));
    (same ?? document.getElementById("body")).focus({ preventScroll: true });
  }
}

async function refresh() {
  try {
    const shown = thread.firstElementChild.dataset.version;
    const response = !document.hidden && (await fetch(`${thread.dataset.url}?shown=${shown}`, { redirect: "error" }));
    if (response.status === 200) show(await response.text());
  } catch {
    // The server may be restarting. The next try will tell.
  }
  setTimeout(refresh, thread.querySelector(".status.working") ? 400 : 2500);
}

refresh();
