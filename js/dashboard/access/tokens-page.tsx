import type { AccessToken } from "../../gateway-api.ts";
import type { List } from "../../gateway-helpers.ts";
import { get } from "../lib/api.ts";
import { useResource } from "../lib/resource.ts";
import { links } from "../lib/router.ts";
import { may } from "../lib/session.ts";
import { Button } from "../ui/button.tsx";
import { openDialog } from "../ui/dialog.tsx";
import { Card, PageHeader, Table } from "../ui/layout.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { TimeCell } from "../ui/values.tsx";
import { MakeTokenDialog, RevokeDialog } from "./token-dialogs.tsx";

export function TokensPage() {
  return (
    <>
      <PageHeader title="Tokens" about="Give each person and program its own, with no more than it needs.">
        <Button needs="admin" kind="primary" icon="plus" onClick={() => openDialog(<MakeTokenDialog />)}>
          Make token
        </Button>
      </PageHeader>
      <Card>
        {may("admin") ? (
          <Tokens />
        ) : (
          <Empty icon="tokens" title="This page needs the scope admin">
            The token that you signed in with does not have it.
          </Empty>
        )}
      </Card>
    </>
  );
}

function Tokens() {
  const tokens = useResource("tokens", () => get<List<AccessToken>>("/tokens"));
  return (
    <Loaded from={tokens}>
      {({ data }) =>
        data.length > 0 ? (
          <Table class="tokens" columns={["Name", "Scopes", "#Made", ""]}>
            {data.map((token) => (
              <Row key={token.name} of={token} />
            ))}
          </Table>
        ) : (
          <Empty icon="tokens" title="No named tokens yet">
            Only ADMIN_TOKEN opens this gateway, and it is not listed here.
          </Empty>
        )
      }
    </Loaded>
  );
}

function Row({ of: { name, scopes, createdAt } }: { of: AccessToken }) {
  const itsChanges = links.audit({ token: name });
  return (
    <tr>
      <td class="lead">
        <a class="row-link" href={itsChanges}>
          {name}
        </a>
      </td>
      <td class="fill muted">{scopes.join(", ")}</td>
      <TimeCell at={createdAt} href={itsChanges} />
      <td class="number controls">
        <Button kind="quiet" label={`Revoke ${name}`} onClick={() => openDialog(<RevokeDialog name={name} />)}>
          Revoke
        </Button>
      </td>
    </tr>
  );
}
