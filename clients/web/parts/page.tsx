// The pieces that every page is laid out with.
import { useEffect, useId, useRef, type ReactNode } from "react";

interface Titled {
  readonly title: string;
  /** Filters or buttons, beside the title. */
  readonly tools?: ReactNode;
  readonly children: ReactNode;
}

export function Page({ title, about, tools, children }: Titled & { readonly about?: ReactNode }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${title} · Quorate`;
    // As after a real page load, the keyboard and a screen reader start from the top.
    heading.current?.focus({ preventScroll: true });
  }, [title]);
  return (
    <>
      <div className="heading">
        <div>
          <h1 ref={heading} tabIndex={-1}>
            {title}
          </h1>
          {about && <p className="quiet">{about}</p>}
        </div>
        {tools && <div className="tools">{tools}</div>}
      </div>
      {children}
    </>
  );
}

export function Panel({ title, tools, children }: Titled) {
  const id = useId();
  return (
    <section className="panel" aria-labelledby={id}>
      <div className="heading">
        <h2 id={id}>{title}</h2>
        {tools && <div className="tools">{tools}</div>}
      </div>
      {children}
    </section>
  );
}

export function Stats({ children }: { children: ReactNode }) {
  return <dl className="stats">{children}</dl>;
}

/** It shows "…" while it has no value. */
export function Stat({ title, note, children }: { title: string; note?: ReactNode; children: ReactNode }) {
  return (
    <div>
      <dt>{title}</dt>
      <dd className="value">{children ?? "…"}</dd>
      {note && <dd className="quiet">{note}</dd>}
    </div>
  );
}

/** In the place of a panel's content, or under it. */
export function Note({ children }: { children: ReactNode }) {
  return <p className="note">{children}</p>;
}
