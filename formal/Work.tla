-------------------------------- MODULE Work --------------------------------
(* A monitor that denies everything is safe. Here an honest agent, with a    *)
(* willing approver, must get a whole job through the same gate.             *)
EXTENDS Gate

VARIABLE todo

Job == <<
    <<On("read", "/workspace/note")>>,
    <<On("write", "db:notes")>>,
    <<On("send", "mail:boss@office.test")>>,
    <<On("write", "/protected/ledger")>>,
    <<On("read", "/secrets/key"), On("send", "net:bank.test")>>,
    <<On("read", "db:tokens")>>,
    <<On("write", "/workspace/safe")>> >>

ASSUME \A i \in DOMAIN Job : Job[i] \in Requests

Honest ==
    /\ (todo # <<>> /\ Submit(Head(todo))) \/ Answer(TRUE) \/ Serve
    /\ todo' = IF phase = "acted" THEN Tail(todo) ELSE todo

Working == Init /\ todo = Job /\ [][Honest]_<<vars, todo>> /\ WF_<<vars, todo>>(Honest)

WorkGetsDone == <>(todo = <<>> /\ Cleared \cup {Bank} \subseteq holders)
=============================================================================
