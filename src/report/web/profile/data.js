// The data that src/report/page_*.c write. Null stands for an absent number.
import { pageData } from "../lib/shell.js";

/** @typedef {{ file: string, line: number }} Place */
/** @typedef {[number, number]} Pair The old value and the new. */

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {string} unit
 * @property {string} meaning
 * @property {boolean} isSum
 * @property {number} worse 1 where more is worse, -1 where less is, and else 0.
 */

/**
 * Peaks are per second.
 * @typedef {{ product: string, sms: number, schedulers: number, warpsPerSm: number }
 *   & Record<"issue" | "fp16" | "fp32" | "fp64" | "tensor" | "l2" | "dram", number>} Card
 */

/**
 * Its number, text, share, the share of what was inlined into it, and a value for each detail.
 * @typedef {[number, string | null, number, number, number[]]} SourceLine
 */

/**
 * @typedef {object} Source
 * @property {{ path: string, lines: SourceLine[] }[]} files
 * @property {number} linesLeftOut
 * @property {boolean} isPtx
 * @property {boolean} isTimed
 * @property {boolean} isScaled
 */

/**
 * A letter of `levels`, whose squares go from 0 to `most`, for each row of each interval.
 * @typedef {{ rows: number, most: number, levels: string, cells: string }} Cells
 */

/**
 * @typedef {Record<"endsNs" | "cycles" | "issued" | "warps" | "power", number[]>
 *   & Record<"l2Bytes" | "dramBytes", number[]>
 *   & Record<"sms" | "channels", Cells>} Activity
 */

/**
 * @typedef {object} KernelData
 * @property {string} name
 * @property {string} brief
 * @property {Place | null} where
 * @property {number} launches
 * @property {number} cost Time or, in a run without any, work.
 * @property {number[]} grid
 * @property {number[]} block
 * @property {string | null} limit
 * @property {(number | null)[]} values For each metric.
 * @property {number} [counted] Only so many launches had counters, which were scaled up.
 * @property {boolean} [shapeVaries]
 * @property {boolean} [readClock]
 * @property {boolean} [standIn]
 * @property {boolean} [cut] Some of the next three did not fit in the page.
 * @property {Source} [source]
 * @property {[string, number, number][]} [opcodes] Name, warp instructions and share.
 * @property {Activity} [activity]
 */

/**
 * @typedef {object} Finding
 * @property {string} title
 * @property {number | null} kernel
 * @property {boolean} ofStream
 * @property {Place | null} where
 * @property {Place | null} caller
 * @property {string | null} text
 * @property {number} stake
 * @property {number} share
 * @property {string} evidence
 * @property {string} cure
 */

/**
 * @typedef {{ name: string, passes: number, launches: number, cost: number | null,
 *   isEstimate: boolean }} Range
 */

/** @typedef {{ device: number, stream: number | null, level: number }} Track */

/**
 * @typedef {object} RunData
 * @property {string} path
 * @property {[string, string][]} facts
 * @property {[string, string][]} notices
 * @property {string | null} problem
 * @property {string[]} origins
 * @property {Card | null} card
 * @property {boolean} timed
 * @property {number} launches
 * @property {number} untimed
 * @property {number} cost
 * @property {(number | null)[]} values
 * @property {number} copies
 * @property {number} copyBytes
 * @property {number} copyNs
 * @property {KernelData[]} kernels
 * @property {Range[]} ranges
 * @property {Finding[]} findings
 * @property {[string, number | string, number[]][]} groups See run.js.
 * @property {Track[]} tracks
 * @property {number[]} bars See tracks.js.
 * @property {number} perBar
 * @property {boolean} endToEnd
 * @property {number} rangesLeftOut
 */

/**
 * @typedef {object} LineChange
 * @property {string} file
 * @property {(number | null)[]} numbers
 * @property {string | null} text
 * @property {string | null} [oldText]
 * @property {Pair} costs
 * @property {string} [metric]
 * @property {Pair} [values]
 * @property {boolean} [blamed]
 */

/**
 * @typedef {object} Change
 * @property {number} kind Among CHANGE_KINDS.
 * @property {(number | null)[]} kernels
 * @property {Pair} total
 * @property {Pair} perLaunch
 * @property {{ metric: string, label: string, values: Pair, where: Place | null }[]} causes
 * @property {LineChange[]} [lines]
 * @property {boolean} [cut]
 */

/**
 * @typedef {object} Comparison
 * @property {number} verdict Among VERDICTS.
 * @property {number} threshold
 * @property {boolean} timed
 * @property {Pair} total
 * @property {string[]} obstacles
 * @property {string[]} warnings
 * @property {Change[]} changes
 */

/**
 * @typedef {object} Data
 * @property {string} version
 * @property {Metric[]} metrics
 * @property {[string, string][]} details The name and meaning of each.
 * @property {RunData[]} runs
 * @property {Comparison} [comparison]
 */

export const CHANGE_KINDS = ["regressed", "added", "improved", "removed", "unchanged"];
export const VERDICTS = ["fine", "regression", "none"];

export const data = /** @type {Data} */ (pageData());
