// Stands in for Playwright's cli.js. playwright-go runs that once just to ask
// its version, and loading all of Playwright to answer takes half of the start.
const path = require('path');
const cli = process.env.DEVINIFY_DRIVER_SCRIPT;

if (process.argv[2] === '--version') {
  console.log(require(path.join(path.dirname(cli), 'package.json')).version);
} else {
  require(cli);
}
