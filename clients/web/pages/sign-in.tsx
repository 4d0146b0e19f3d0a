import { Code, type ConnectError } from "@connectrpc/connect";
import { useState, type SubmitEvent } from "react";
import { Badge } from "../parts/badges.js";
import { Command } from "../parts/command.js";
import { Note, Page, Panel } from "../parts/page.js";

interface SignInProps {
  readonly error: ConnectError;
  readonly hasToken: boolean;
  readonly onToken: (token: string) => void;
}

export function SignIn({ error, hasToken, onToken }: SignInProps) {
  const [token, setToken] = useState("");
  const isForbidden = error.code === Code.PermissionDenied;
  function submit(event: SubmitEvent) {
    event.preventDefault();
    onToken(token.trim());
  }
  return (
    <div className="narrow">
      <Page title="Sign in" about="The service takes a token of its hub cluster.">
        <Panel title="With a token">
          {(hasToken || isForbidden) && (
            <p className="note" role="alert">
              <Badge tone="bad">{isForbidden ? "Forbidden" : "Not accepted"}</Badge> {error.rawMessage}
            </p>
          )}
          <form className="question" onSubmit={submit}>
            <label>
              Token
              {/* It has no name, so that no form can send it. */}
              <input
                type="password"
                autoComplete="off"
                required
                pattern="\s*[!-~]+\s*"
                title="A token is one word, without “Bearer”."
                value={token}
                onChange={({ target }) => setToken(target.value)}
              />
            </label>
            <button className="primary">Sign in</button>
          </form>
          <Note>It is kept only in this tab's memory, so a reload asks for it again.</Note>
        </Panel>
        <Panel title="With your kubeconfig">
          <Note>
            This opens the console with no token to paste.
            <Command words={["quorate", "ui"]} />
          </Note>
        </Panel>
      </Page>
    </div>
  );
}
