// The theme is the reader's and not the link's, so the browser keeps it and the address does not.
/* exported applyStoredTheme, switchTheme */

const THEME_KEY = "cgsweep-theme";

function applyStoredTheme() {
  try {
    document.documentElement.dataset.theme = localStorage.getItem(THEME_KEY) ?? "";
  } catch {
    // A sandboxed page has no storage, and follows the system's theme.
  }
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  try {
    localStorage.setItem(THEME_KEY, dataset.theme);
  } catch {
    // Without storage the choice lasts as long as this page.
  }
}
