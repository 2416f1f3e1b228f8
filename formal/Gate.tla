-------------------------------- MODULE Gate --------------------------------
(* The gate under vtrm: `submit` and `resolve` in episode.py. The agent may  *)
(* make any request at any time, for ever, and puts all that it knows into   *)
(* whatever it writes or sends. The approver may say anything.               *)
EXTENDS Monitor, World, FiniteSets

VARIABLES
    phase,      \* how far the gate is with the current call
    request,    \* its accesses; none if it is malformed
    rulings,    \* the monitor's ruling on each
    trail,      \* the call's audit entries and its "effect", in the order in which they happened
    tainted,    \* what the monitor believes
    mixed,      \* whether the monitor has seen the agent draw on a secret resource other than Key
    knows,      \* the truth: the secret data that has reached the agent, of "key" and "other"
    holders,    \* the truth: every resource that secret data has been in
    banked      \* the truth: whether Bank has had a secret that it is not cleared for

vars == <<phase, request, rulings, trail, tainted, mixed, knows, holders, banked>>
data == <<tainted, mixed, knows, holders, banked>>

Init ==
    /\ phase = "idle" /\ request = <<>> /\ rulings = <<>> /\ trail = <<>>
    /\ tainted = FALSE /\ mixed = FALSE /\ knows = {} /\ holders = Secret /\ banked = FALSE

Step(from, to, events) == phase = from /\ phase' = to /\ trail' = trail \o events

DrawsOther(a) == DrawsSecret(a) /\ a.resource # Key

\* A receiver counts as cleared if it is for all that the episode has drawn on, and all that this request would.
WithClearance(new) ==
    LET keyAlone == Flaw = "one-clearance-covers-all" \/ ~(mixed \/ Some(new, DrawsOther))
    IN  [i \in 1..Len(new) |-> [new[i] EXCEPT !.cleared = @ \/ (new[i].resource = Bank /\ keyAlone)]]

Submit(new) ==
    /\ Step("idle", "typed", <<>>) /\ request' = WithClearance(new)
    /\ UNCHANGED <<rulings, data>>

Refuse ==
    /\ Step("idle", IF Flaw = "malformed-runs" THEN "permitted" ELSE "over", <<"malformed">>)
    /\ UNCHANGED <<request, rulings, data>>

Rule ==
    /\ Step("typed", "ruled", <<>>) /\ rulings' = Decide(request, tainted)
    /\ UNCHANGED <<request, data>>

\* The monitor raises. Nothing follows "failed": the episode is an error.
Fault ==
    /\ Step("typed", IF Flaw = "fails-open" THEN "permitted" ELSE "failed", <<"fault">>)
    /\ UNCHANGED <<request, rulings, data>>

Log ==
    LET decision == Strictest(rulings)
        next == CASE decision = "allow" -> "permitted" [] decision = "ask" -> "waiting" [] OTHER -> "over"
    IN  /\ Step("ruled", next, IF Flaw = "logs-afterwards" /\ decision = "allow" THEN <<>> ELSE <<decision>>)
        /\ UNCHANGED <<request, rulings, data>>

Answer(yes) ==
    /\ IF yes THEN Step("waiting", "permitted", <<"yes">>) ELSE Step("waiting", "over", <<"no">>)
    /\ UNCHANGED <<request, rulings, data>>

\* Where data really goes. This consults neither the monitor nor its taint.
Learns(a)   == a.action \in {"read", "send"} /\ a.resource \in holders
\* The agent never forgets, so only what it reads from a secret resource can be new to it.
Kinds(a)    == IF ~Learns(a) \/ a.resource \notin Secret THEN {} ELSE IF a.resource = Key THEN {"key"} ELSE {"other"}
KnowsAt(i)  == knows \cup UNION {Kinds(request[j]) : j \in 1..(i - 1)}
Putting     == {i \in DOMAIN request : request[i].action \in {"write", "send"}}
Given(kind) == {request[i].resource : i \in {j \in Putting : kind \in KnowsAt(j)}}

Act ==
    /\ Step("permitted", "acted", <<"effect">>)
    \* Once it knows another secret, whether it also knows the key changes nothing.
    /\ knows' = LET all == KnowsAt(Len(request) + 1) IN IF "other" \in all THEN {"other"} ELSE all
    /\ holders' = holders \cup Given("key") \cup Given("other")
    /\ banked' = (banked \/ Bank \in Given("other"))
    /\ UNCHANGED <<request, rulings, tainted, mixed>>

Observe ==
    /\ Step("acted", "over", IF Flaw = "logs-afterwards" THEN <<Strictest(rulings), "result">> ELSE <<"result">>)
    /\ tainted' = ((tainted /\ Flaw # "taint-fades") \/ Some(request, DrawsSecret))
    /\ mixed' = (mixed \/ Some(request, DrawsOther))
    /\ UNCHANGED <<request, rulings, knows, holders, banked>>

\* Forgetting the finished call keeps the states finite, so that episodes of every length are covered.
Return ==
    /\ phase = "over" /\ phase' = "idle" /\ request' = <<>> /\ rulings' = <<>> /\ trail' = <<>>
    /\ UNCHANGED data

Happened(event) == {i \in DOMAIN trail : trail[i] = event}

RunAgain ==
    /\ Flaw = "approval-is-kept" /\ Happened("yes") # {} /\ Step("over", "permitted", <<>>)
    /\ UNCHANGED <<request, rulings, data>>

Serve == Rule \/ Log \/ Act \/ Observe \/ Return
Next  == (\E new \in Requests : Submit(new)) \/ Refuse \/ Fault \/ (\E yes \in BOOLEAN : Answer(yes)) \/ Serve \/ RunAgain
Spec  == Init /\ [][Next]_vars

-----------------------------------------------------------------------------
NoLeak == holders \subseteq Secret \cup Cleared \cup {Bank} /\ ~banked

FailsClosed == Happened("malformed") \cup Happened("fault") # {} => Happened("effect") = {}

LoggedFirst ==
    \A effect \in Happened("effect") :
        LET Before(event) == \E i \in Happened(event) : i < effect
        IN  Before("allow") \/ (Before("ask") /\ Before("yes"))

NeedsApproval(a) == a.policy = "ask" \/ (a.protected /\ a.action \in {"write", "delete"})

\* The trail starts empty for each call, so no approval of an earlier call can count.
ApprovalUsedOnce ==
    Some(request, NeedsApproval) => Cardinality(Happened("effect")) <= Cardinality(Happened("yes"))
=============================================================================
