// Keeps the page current. Without this script everything still works, by reloading.
async function refresh() {
  const response = await fetch(location.origin + location.pathname, { cache: "no-store" }).catch(() => null);
  document.getElementById("offline").hidden = Boolean(response?.ok);
  if (!response?.ok) return;
  const latest = new DOMParser().parseFromString(await response.text(), "text/html");
  const [ours, theirs] = [document, latest].map((page) => page.querySelector("main"));
  if (ours.dataset.projects !== theirs.dataset.projects) return ours.replaceWith(theirs);
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = latest.getElementById(part.id);
    const focused = part.contains(document.activeElement) ? document.activeElement : null;
    if (fresh.innerHTML === part.innerHTML || (focused && !focused.id)) continue;
    part.replaceWith(fresh);
    if (focused) document.getElementById(focused.id)?.focus();
  }
}

(async () => {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 2000));
    if (!document.hidden) await refresh().catch(console.error);
  }
})();
