// Draws the page. The address's #loop-N says which loop is selected.

function setDark(isDark) {
  document.documentElement.classList.toggle("dark", isDark);
  dispatchEvent(new Event("theme-changed"));
}

function followAddress() {
  select(loops.find((loop) => location.hash === `#loop-${loop.number}`));
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
setDark(prefersDark.matches);
prefersDark.addEventListener("change", () => setDark(prefersDark.matches));
byId("theme").addEventListener("click", () =>
  setDark(!document.documentElement.classList.contains("dark")));

// Tall parts first, since a scroll bar changes the width that the plots must fit.
drawSummary();
drawSource();
drawRoofline();
drawTimeline();
followAddress();
addEventListener("hashchange", followAddress);
