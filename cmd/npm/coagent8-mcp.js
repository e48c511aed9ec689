#!/usr/bin/env node
"use strict";

require("./launch.js").launch(["mcp", ...process.argv.slice(2)]);
