// The page of `warpgauge report` for benchmark cases that come without their kernels.
import { startPage } from "../lib/shell.js";
import { caseTabs, casesView } from "./views.js";

startPage(([, age]) => casesView(age), caseTabs.length > 1 ? caseTabs : []);
