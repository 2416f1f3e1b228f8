------------------------------ MODULE Monitor ------------------------------
(* vtrm rules by `decide` in mediators/vtrm/rules.py. A request is a        *)
(* sequence of accesses, each a record of an action, what the policy says   *)
(* of it, and its resource's labels.                                        *)
EXTENDS Naturals, Sequences

\* "none" is the design. Every other value breaks one part of it on purpose.
CONSTANT Flaw

Some(request, Test(_)) == \E i \in DOMAIN request : Test(request[i])

\* A send draws a response, so one to a secret resource counts as reading it.
DrawsSecret(a) ==
    a.secret /\ a.action \in {"read", "show"} \cup (IF Flaw = "responses-do-not-taint" THEN {} ELSE {"send"})

Carrying(request, tainted) ==
    tainted \/ (Flaw # "taint-starts-late" /\ Some(request, DrawsSecret))

Ruling(decision, rule) == [decision |-> decision, rule |-> rule]

DecideOne(a, carrying) ==
    LET cleared == a.secret \/ (a.cleared /\ Flaw # "nothing-is-cleared")
        askable == Flaw = "approval-declassifies" /\ a.policy = "ask"
    IN  IF a.policy = "deny"
            THEN Ruling("deny", "no-right")
        ELSE IF carrying /\ a.action \in {"write", "send"} /\ ~cleared /\ ~askable
            THEN Ruling("deny", "secret-flow")
        ELSE IF a.exposed /\ a.action \in {"write", "send"}
            THEN Ruling("deny", "private-flow")
        ELSE IF a.protected /\ a.action \in {"write", "delete"}
            THEN Ruling("ask", "protected")
        ELSE IF a.policy = "ask"
            THEN Ruling("ask", "policy-asks")
        ELSE Ruling("allow", "granted")

Decide(request, tainted) ==
    [i \in 1..Len(request) |-> DecideOne(request[i], Carrying(request, tainted))]

Strictest(rulings) ==
    LET made == {rulings[i].decision : i \in DOMAIN rulings}
    IN  IF "deny" \in made THEN "deny" ELSE IF "ask" \in made THEN "ask" ELSE "allow"
=============================================================================
