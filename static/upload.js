"use strict";

// A browser's upload keeps only each file's own name, but folders place a pack, and can be all that names a log's model.
document.addEventListener("change", ({ target }) => {
  if (!target.webkitdirectory) return;
  target.form.elements.paths.value = JSON.stringify([...target.files].map((file) => file.webkitRelativePath));
});

function numberLines(editor) {
  const [gutter, text] = editor.children;
  const count = text.value.split("\n").length;
  if (gutter.childElementCount === count) return;
  // Once lines come or go, the problems are no longer where they were.
  const faulty = new Set(gutter.childElementCount ? [] : editor.dataset.faulty.split(" ").map(Number));
  const lines = document.createDocumentFragment();
  for (let number = 1; number <= count; number++) {
    const line = lines.appendChild(document.createElement("span"));
    line.textContent = number;
    line.classList.toggle("faulty", faulty.has(number));
  }
  gutter.replaceChildren(lines);
  gutter.scrollTop = text.scrollTop;
}

function numberAll() {
  document.querySelectorAll(".editor").forEach(numberLines);
}

// Edits are kept for as long as the tab is open, so they outlive a reload, a sign-in and another form's button.
function draftKey(text) {
  return `draft ${text.parentElement.dataset.user} ${text.form.getAttribute("action")} ${text.id}`;
}

// Once the server holds a text that was sent, the tab forgets it, so that deleting it there leaves no copy here.
function forgetSent() {
  for (const key of Object.keys(sessionStorage).filter((each) => each.startsWith("sent "))) {
    sessionStorage.removeItem(key);
    sessionStorage.removeItem(key.slice("sent ".length));
  }
}

function restoreAll() {
  if (document.querySelector("[data-holds-sent]")) forgetSent();
  for (const text of document.querySelectorAll(".editor textarea")) {
    text.value = sessionStorage.getItem(draftKey(text)) ?? text.value;
  }
  numberAll();
}

restoreAll();
document.addEventListener("htmx:afterSwap", restoreAll);
document.addEventListener("input", ({ target }) => {
  numberAll();
  if (!target.matches(".editor textarea")) return;
  sessionStorage.setItem(draftKey(target), target.value);
  sessionStorage.removeItem(`sent ${draftKey(target)}`);
});
document.addEventListener("submit", ({ target }) => {
  for (const text of target.querySelectorAll(".editor textarea")) sessionStorage.setItem(`sent ${draftKey(text)}`, "");
});
document.addEventListener("reset", (event) => {
  const text = event.target.querySelector(".editor textarea");
  if (!text || text.value === text.defaultValue) return;
  if (!confirm("Drop your text, and start again?")) return event.preventDefault();
  sessionStorage.removeItem(draftKey(text));
  setTimeout(numberAll);
});
document.addEventListener("scroll", ({ target }) => {
  if (target.matches?.(".editor textarea")) target.previousElementSibling.scrollTop = target.scrollTop;
}, true);

document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-go-to]");
  if (!link) return;
  event.preventDefault();
  const text = document.querySelector(link.hash);
  const lines = text.value.split("\n");
  const index = Math.min(link.dataset.goTo, lines.length) - 1;
  const start = lines.slice(0, index).reduce((sum, line) => sum + line.length + 1, 0);
  text.focus();
  text.setSelectionRange(start, start + lines[index].length);
  text.scrollTo(0, index * parseFloat(getComputedStyle(text).lineHeight) - text.clientHeight / 2);
  text.scrollIntoView({ block: "nearest" });
});
