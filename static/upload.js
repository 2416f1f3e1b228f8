// A browser's upload keeps only each file's own name, but a log's folders can be all that names its model.
"use strict";

document.getElementById("log-folder").addEventListener("change", ({ target }) => {
  target.form.elements.paths.value = JSON.stringify([...target.files].map((file) => file.webkitRelativePath));
});
