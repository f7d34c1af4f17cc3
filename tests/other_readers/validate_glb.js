// Usage: node validate_glb.js FILE...
// Fails if Khronos's validator has an error or a warning for any of the files.
const fs = require('fs');
const validator = require('gltf-validator');

(async () => {
  for (const file of process.argv.slice(2)) {
    const { issues } = await validator.validateBytes(new Uint8Array(fs.readFileSync(file)));
    console.log(`${file}: ${issues.numErrors} errors, ${issues.numWarnings} warnings`);
    if (issues.numErrors + issues.numWarnings > 0) {
      console.error(issues.messages);
      process.exitCode = 1;
    }
  }
})();
