import { useRef, useState } from "react";
import { printable } from "../../../src/model/text.js";
import { shellWord } from "../../../src/phrases/words.js";

/** A command to copy. The console itself changes nothing. */
export function Command({ words }: { words: readonly string[] }) {
  const text = printable(words.map(shellWord).join(" "));
  const code = useRef<HTMLElement>(null);
  const [title, setTitle] = useState("Copy");

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setTitle("Copied");
    } catch {
      // Browsers keep the clipboard from a page that came without TLS.
      getSelection()?.selectAllChildren(code.current as HTMLElement);
      setTitle("Selected");
    }
  }
  return (
    <span className="command">
      <code ref={code}>{text}</code>
      <button onClick={() => void copy()} onBlur={() => setTitle("Copy")} aria-live="polite">
        {title}
      </button>
    </span>
  );
}
