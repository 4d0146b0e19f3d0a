// kubectl reads YAML 1.1, in which `yes` is true and 0644 is octal, but leaves dates and 12:30 as text.
import type { Typing } from "../../files/composer.js";

const TRUE = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;
const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|0|[1-9]\d*)$/i;
const DECIMAL = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;

/** An integer is a bigint, so that none of its digits is lost. */
export const asKubectl: Typing = (text) => {
  if (TRUE.test(text)) return true;
  if (FALSE.test(text)) return false;
  if (NOT_FINITE.test(text)) return undefined;

  const digits = /^[-+\d]/.test(text) ? text.replaceAll("_", "") : text;
  const [, sign, magnitude] = INTEGER.exec(digits) ?? [];
  if (magnitude) return BigInt(magnitude.replace(/^0(?=\d)/, "0o")) * (sign === "-" ? -1n : 1n);
  return DECIMAL.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : text;
};
