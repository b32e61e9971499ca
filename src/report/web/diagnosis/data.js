// What `warpgauge diagnose --report` put in the page.
import { pageData } from "../lib/shell.js";

/**
 * @typedef {object} Cause
 * @property {string} metric
 * @property {string | null} cause
 * @property {number | null} expected
 * @property {number} actual
 * @property {number | null} deviations
 * @property {{ file: string, line: number } | null} source
 */

/**
 * @typedef {object} Assessment
 * @property {string} name
 * @property {string} brief
 * @property {number} run
 * @property {string} state
 * @property {number} samples
 * @property {number} score
 * @property {string | null} measure
 * @property {number | null} change_percent
 * @property {boolean} beyond_training
 * @property {Cause[]} causes
 * @property {number[]} errors
 * @property {number[] | null} good_errors
 */

/**
 * @typedef {object} Run
 * @property {string} profile
 * @property {"fine" | "regression" | "none"} verdict
 * @property {number | null} score
 * @property {string[]} obstacles
 * @property {string[]} warnings
 * @property {string} [label]
 */

/**
 * @typedef {object} Evaluation
 * @property {number} true_positives
 * @property {number} false_negatives
 * @property {number} false_positives
 * @property {number} true_negatives
 * @property {number | null} roc_area
 * @property {{ false_alarm_rate: number, recall: number, precision: number }[]} roc
 */

/**
 * @typedef {object} Data
 * @property {Run["verdict"]} verdict
 * @property {string} method
 * @property {string} subject "kernel" or "region".
 * @property {number} good_runs
 * @property {number} false_alarm_rate
 * @property {number} least_error_power
 * @property {number} bins_per_decade
 * @property {Run[]} runs
 * @property {Evaluation} [evaluation]
 */

/** @typedef {"findings" | "new" | "improved" | "changed" | "unjudged" | "normal"} List */

export const data = /** @type {Data & Record<List, Assessment[]>} */ (pageData());

/** The gravest first. */
export const assessments = [
  data.findings, data.new, data.improved, data.changed, data.unjudged, data.normal,
].flat();
