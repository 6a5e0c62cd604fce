// Keeps the thread fresh. Without this script the page still works, by reloading.
const thread = document.getElementById("thread");
let shown = null;

async function refresh() {
  try {
    const response = await fetch(thread.dataset.url, { redirect: "error" });
    const html = await response.text();
    if (response.ok && html !== shown) thread.innerHTML = shown = html;
  } catch {
    // The server may be restarting. The next try will tell.
  }
  setTimeout(refresh, thread.querySelector(".status.working") ? 300 : 1500);
}

refresh();
