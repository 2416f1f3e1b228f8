------------------------------- MODULE Table -------------------------------
(* The monitor's ruling on every combination of action, right, labels and   *)
(* taint, which is more than World has: alone, and after another access.    *)
EXTENDS Monitor

VARIABLES request, tainted, rulings

Accesses == [action : {"read", "write", "delete", "send", "run", "show"},
             policy : {"allow", "ask", "deny"},
             secret : BOOLEAN, cleared : BOOLEAN, protected : BOOLEAN, exposed : BOOLEAN]
Others   == {a \in Accesses : a.policy = "allow" /\ ~a.cleared /\ ~a.protected /\ ~a.exposed}

Init ==
    /\ request \in {<<a>> : a \in Accesses} \cup (Others \X Accesses)
    /\ tainted \in BOOLEAN
    /\ rulings = Decide(request, tainted)

Spec == Init /\ [][FALSE]_<<request, tainted, rulings>>
=============================================================================
