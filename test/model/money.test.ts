import assert from "node:assert/strict";
import { parseQuantity } from "../../src/model/quantity.js";
import { describeShortfall, formatMoney, formatRounded } from "../../src/model/wording.js";
import { COST } from "../support/prices.js";

describe("money", () => {
  for (const [amount, currency, exact, rounded = exact] of [
    ["212.4", "USD", "$212.40"],
    ["0", "USD", "$0.00"],
    ["1250", "EUR", "€1,250.00"],
    ["30", "JPY", "¥30"],
    ["0.0042", "USD", "$0.0042"],
    ["1n", "USD", "$0.000000001"],
    ["249.99999", "USD", "$249.99999", "~$250.00"],
    ["123456789012.000000001", "USD", "$123,456,789,012.000000001", "~$123,456,789,012.00"],
    ["250", "", "250"],
  ]) {
    it(`shows ${amount} as ${exact}, and in a table as ${rounded}`, () => {
      const quantity = parseQuantity(amount);
      assert.deepEqual(
        [formatMoney(quantity, currency), formatRounded(quantity, COST, currency)],
        [exact, rounded],
      );
    });
  }

  it("is never rounded in a refusal", () => {
    const [limit, headroom, needed] = ["250", "1.99999", "2.00001"].map(parseQuantity);
    assert.equal(
      describeShortfall(
        { quota: "q", resource: COST, currency: "USD", limit, headroom, needed },
        formatRounded,
      ),
      'quota "q" allows $250.00 an hour: $1.99999 left, $2.00001 asked for',
    );
  });
});
