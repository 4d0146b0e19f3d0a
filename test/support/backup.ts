// Backups of an in-process ledger, through the handlers.

export async function backupOf({ api }) {
  const lines = [];
  for await (const part of api.backup({})) lines.push(...part.lines);
  return lines;
}

export function restoreTo({ api }, [header, ...rest], more = {}) {
  return api.restore({ header, lines: rest.slice(0, -1), ...more });
}
