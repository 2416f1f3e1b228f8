// Sends a form once, however often its button is clicked while the answer is on its way.
"use strict";

// After this long the answer may have been stopped or lost, and the form can be sent again.
const PATIENCE_MS = 5000;

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  if (form.dataset.sent) return event.preventDefault();
  form.dataset.sent = "yes";
  setTimeout(() => delete form.dataset.sent, PATIENCE_MS);
});
