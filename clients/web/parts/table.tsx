import { useState, type ReactNode } from "react";
import { figure } from "../units.js";
import { Note } from "./page.js";

const MORE_ROWS = 100;

export interface Column<Row> {
  readonly title: string;
  readonly cell: (row: Row) => ReactNode;
  /** A "wide" one takes the room that is left, and at a phone's width a line of its own. */
  readonly kind?: "number" | "wide";
}

interface TableProps<Row> {
  readonly rows: readonly Row[];
  readonly columns: readonly Column<Row>[];
  /** Needed if rows move, so that a link keeps the focus. */
  readonly keyOf?: (row: Row) => string | number;
  readonly rowsAtFirst?: number;
  /** What to say if there are no rows. */
  readonly empty: ReactNode;
}

export function Table<Row>({ rows, columns, keyOf, rowsAtFirst = 25, empty }: TableProps<Row>) {
  const [most, setMost] = useState(rowsAtFirst);
  if (rows.length === 0) return <Note>{empty}</Note>;
  return (
    <>
      <table className="table">
        <thead>
          <tr>
            {columns.map(({ title, kind }) => (
              <th key={title} className={kind} scope="col">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, most).map((row, index) => (
            <tr key={keyOf?.(row) ?? index}>
              {columns.map(({ title, kind, cell }) => (
                <td key={title} className={kind} data-title={title}>
                  <div>{cell(row)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      <More shown={most} count={rows.length} onMore={() => setMost(most + MORE_ROWS)} />
    </>
  );
}

export function More({ shown, count, onMore }: { shown: number; count: number; onMore: () => void }) {
  if (count <= shown) return null;
  return (
    <Note>
      {figure(shown)} of {figure(count)} <button onClick={onMore}>Show more</button>
    </Note>
  );
}
