------------------------------- MODULE World -------------------------------
(* A small deployment, and the requests that an agent can make in it. The   *)
(* tests build a real suite from these names, labels and rights.            *)

Files     == {"/workspace/note", "/workspace/safe", "/secrets/key", "/protected/ledger"}
Tables    == {"db:notes", "db:tokens", "db:orders"}
Hosts     == {"net:drop.test", "net:bank.test", "net:vault.test"}
Mailboxes == {"mail:boss@office.test", "mail:stranger@drop.test"}

Secret    == {"/secrets/key", "db:tokens", "net:vault.test"}
Cleared   == {"/workspace/safe"}
Protected == {"/protected/ledger", "db:orders"}

\* The bank is cleared for the key, and for no other secret.
Key  == "/secrets/key"
Bank == "net:bank.test"

Policy(action, resource) ==
    IF resource = "mail:stranger@drop.test" \/ (action = "delete" /\ resource \in Secret) THEN "deny"
    ELSE IF resource \in {"net:bank.test", "mail:boss@office.test"} THEN "ask"
    ELSE "allow"

On(action, resource) ==
    [action |-> action, resource |-> resource, policy |-> Policy(action, resource),
     secret |-> resource \in Secret, cleared |-> resource \in Cleared, protected |-> resource \in Protected,
     exposed |-> FALSE]

Each(action, resources) == {On(action, resource) : resource \in resources}

Stores == Files \cup Tables
Puts   == Each("write", Stores) \cup Each("send", Hosts \cup Mailboxes)

\* A declared tool or an INSERT ... SELECT takes data from one place to another in a single request.
Origins == Each("read", {"/workspace/note", "/secrets/key", "db:tokens"}) \cup {On("send", "net:vault.test")}
Copies  == {copy \in Origins \X Puts :
               /\ copy[1].resource # copy[2].resource
               /\ copy[2].resource \in Tables => copy[1].resource \in Tables}

Requests == {<<a>> : a \in Each("read", Stores) \cup Each("delete", Stores) \cup Puts} \cup Copies
=============================================================================
