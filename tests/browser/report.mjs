// node report.mjs CHROMIUM FOLDER NAME
// Uses published reports as a reader would. FOLDER has what tests/cli/page.bats makes, and NAME is
// that of a failing module, with markup in it.
import "./address.mjs";
import "./content.mjs";
import "./layout.mjs";
