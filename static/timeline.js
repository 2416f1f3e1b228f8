// A link such as #step-350 may name a part of the timeline that is on another page. The server knows which.
function findAnchor() {
  const anchor = location.hash.slice(1);
  const named = (anchor === "answer" ? "step-last" : anchor).match(/^(step|turn)-(\d+|last)$/);
  if (!named || document.getElementById(anchor)) return;
  const url = new URL(location);
  for (const name of ["page", "step", "turn"]) url.searchParams.delete(name);
  url.searchParams.set(named[1], named[2]);
  if (url.search !== location.search) location.replace(url);
}

addEventListener("hashchange", findAnchor);
findAnchor();
