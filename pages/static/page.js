// Keys, and keeping the page current. Without this script everything still works, by clicking and reloading.
const main = document.querySelector("main");

// The answer to a form has an address of its own, so that reloading it sends nothing again.
if (document.querySelector("[role=status].note")) history.replaceState(null, "", main.dataset.address);

// Parts with `data-live` are why a page is fetched again. Those with `data-follows` are then renewed too.
async function refresh() {
  const response = await fetch(new URL(main.dataset.address, location.origin + location.pathname)).catch(() => null);
  if (response?.status === 404) return location.assign("./"); // the project was erased
  const offline = document.getElementById("offline");
  offline.hidden = Boolean(response?.ok);
  if (!response?.ok) return (offline.textContent = `${trouble(response)}, so this page may be out of date.`);
  const latest = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live], [data-follows]")) {
    const fresh = latest.getElementById(part.id);
    if (fresh && fresh.outerHTML !== part.outerHTML) replace(part, fresh);
  }
}

function trouble(response) {
  if (!response) return "The backend does not answer";
  if (response.status === 401) return "The backend asks for your password again";
  return `The backend answers with the error ${response.status}`;
}

function replace(part, fresh) {
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  const links = focused?.href ? [...fresh.querySelectorAll("a")].filter((link) => link.getAttribute("href") === focused.getAttribute("href")) : [];
  part.replaceWith(fresh);
  ((focused?.id && document.getElementById(focused.id)) || links[0])?.focus({ preventScroll: true });
}

// The second half of a double click may land on the next page, where the same place has another button.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});

// A key acts once on a page, so that one which is held or pressed ahead settles nothing unseen.
let isLeaving = false;
document.addEventListener("submit", () => (isLeaving = true));
addEventListener("pageshow", () => (isLeaving = false));
document.addEventListener("keydown", (event) => {
  if (isLeaving || event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select")) return;
  const key = /^[a-z0-9]$/i.test(event.key) ? event.key.toUpperCase() : event.code.replace(/^(Key|Digit)/, ""); // any layout
  const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
  isLeaving = Boolean(control) && control.target !== "_blank";
  control?.click();
});

document.addEventListener("change", ({ target }) => {
  const most = Number(target.dataset.mostBytes);
  if (most) target.setCustomValidity(target.files[0]?.size > most ? `This file has more than ${most / 1e6} MB.` : "");
});

(async () => {
  while (document.querySelector("[data-live]")) {
    await new Promise((resolve) => setTimeout(resolve, 2000));
    if (!document.hidden) await refresh().catch(console.error);
  }
})();
