// Keeps the page current. Without this script everything still works, by reloading.
async function refresh() {
  const response = await fetch(document.querySelector("main").dataset.address, { cache: "no-store" }).catch(() => null);
  if (response?.status === 404) return location.assign("./"); // the project was erased
  document.getElementById("offline").hidden = Boolean(response?.ok);
  if (!response?.ok) return;
  const latest = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = latest.getElementById(part.id);
    if (fresh.outerHTML !== part.outerHTML) replace(part, fresh);
  }
}

// The focus stays where it was, or else on the table that held it, and each table stays scrolled as it was.
function replace(part, fresh) {
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  const places = [focused?.id, focused?.closest(".scroll")?.id];
  const scrolled = [...part.querySelectorAll(".scroll")].map((table) => [table.id, table.scrollLeft]);
  part.replaceWith(fresh);
  for (const [id, left] of scrolled) document.getElementById(id)?.scrollTo(left, 0);
  places.map((id) => id && document.getElementById(id)).find(Boolean)?.focus({ preventScroll: true });
}

// The second half of a double click may land on the next page, where the same place has another button.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});

(async () => {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 2000));
    if (!document.hidden) await refresh().catch(console.error);
  }
})();
