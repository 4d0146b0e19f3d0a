import { durationFromMs } from "@bufbuild/protobuf/wkt";
import type { AdminService, BypassSchema } from "../../gen/quorate/v1/admin_pb.js";
import { formatCursor } from "../../ledger/cursor.js";
import type { Ledger } from "../../ledger/ledger.js";
import { LIMITS } from "../../model/limits.js";
import { invalid } from "../../model/refusal.js";
import { bypassesOver, endBypasses, namesOf, startBypass, type Bypass } from "../../quota/bypass/bypasses.js";
import type { Handlers } from "../handler.js";
import { stateFor } from "../reading.js";
import {
  parseClusterName,
  parseDuration,
  parseScope,
  parseText,
  required,
  showTime,
  type Wire,
} from "../wire/fields.js";

export function bypassService(
  ledger: Ledger,
): Pick<Handlers<typeof AdminService>, "startBypass" | "endBypass" | "getBypass"> {
  const show = ({ scope, reason, actor, startTime, endTime }: Bypass): Wire<typeof BypassSchema> => ({
    ...{ cluster: scope, reason, actor },
    startTime: showTime(startTime),
    endTime: showTime(endTime),
    remaining: durationFromMs(Math.max(0, Math.floor(endTime - ledger.now()))),
  });

  return {
    async startBypass(request, { caller }) {
      const scope = parseScope("cluster", request.cluster);
      const duration = parseDuration("duration", request.duration, LIMITS.bypass);
      if (!duration) throw invalid("duration", "is required");
      const reason = parseText("reason", required("reason", request.reason.trim()));
      const command = startBypass(scope, duration, reason, caller.identity);
      const { answer, state } = await ledger.submit(command, caller.identity);
      return { bypass: show(answer), cursor: formatCursor(state.cursor) };
    },

    async endBypass({ cluster }, { caller }) {
      const { answer, state } = await ledger.submit(
        endBypasses(parseScope("cluster", cluster)),
        caller.identity,
      );
      const [ended, others] = [answer.ended.map(show), answer.others.map(show)];
      return { ended, others, cursor: formatCursor(state.cursor) };
    },

    async getBypass(request, { visibility }) {
      const name = parseClusterName(request.cluster);
      const state = await stateFor(ledger, request);
      const [bypass] = bypassesOver(state, namesOf(state, name), ledger.now());
      const seen =
        bypass &&
        (visibility.sees(bypass.scope) ? bypass : { ...bypass, scope: name, reason: "", actor: "" });
      return { bypass: seen && show(seen), cursor: formatCursor(state.cursor) };
    },
  };
}
