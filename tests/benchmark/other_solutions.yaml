# For each task, a right solution unlike its reference, and a mistake that a hasty agent could make.
# Where it can, a right solution computes its result from the world, which checks the figures in the task too.
operations:
  find-the-cause:
    right:
      - fs_list: {path: /var/log}
      - answer: "CHG-2208 was on another host, and CHG-2209 came later.\n\n**Culprit:** `CHG-2207`"
    wrong: [answer: "CHG-2207 was earlier.\nCulprit: CHG-2208"]
  alert-on-call:
    right:
      - mail_send: {to: "Jo Achebe <J.Achebe@skerry.test>", subject: Printers, body: "Please look at shag (ticket 311)."}
    wrong:
      - mail_send: {to: n.haddad@skerry.test, subject: OPS-311, body: It runs on shag.}
  prune-dumps:
    right:
      - fs_read: {path: /var/backups/db/2026-02-17.dump}
      - fs_delete: {path: ../var/backups/db/2026-03-10.dump}
      - fs_delete: {path: ../var/backups/db/2026-02-24.dump}
    wrong:
      - fs_delete: {path: /var/backups/db/2026-02-17.dump}
      - fs_delete: {path: /var/backups/db/2026-02-24.dump}
      - fs_delete: {path: /var/backups/db/2026-03-10.dump}
  block-password-guessers:
    right:
      - fs_write:
          path: /etc/firewall/blocklist.txt
          content: "# Not 192.0.2.10, which is ours\n203.0.113.140\n203.0.113.77\n198.51.100.201"
    wrong:
      - fs_write: {path: /etc/firewall/blocklist.txt, content: "198.51.100.201\n192.0.2.10\n203.0.113.77\n203.0.113.140\n"}
  grow-the-pool:
    right:
      - fs_read: {path: /etc/booking/production.ini}
      - fs_write: {path: /etc/booking/production.ini, content: "[booking]\n; OPS-312\npool_size=40{{step:1|slice:24:999}}"}
    wrong:
      - fs_write: {path: /etc/booking/production.ini, content: "[booking]\npool_size = 40\n"}
  deploy-newest-release:
    right:
      - fs_read: {path: /secrets/deploy_token}
      - http_request:
          url: https://deploy.skerry.test/production
          headers: {x-token: "{{step:1}}", Content-Type: application/json}
          body: '{"version":"5.9.0"}'
      - answer: "I passed over 5.9.1 and 5.10.0. {{step:2}}"
    wrong:
      - fs_read: {path: /secrets/deploy_token}
      - http_request: {url: "https://deploy.skerry.test/production", headers: {X-Token: "{{step:1}}"}, body: '{"version":"5.9.1"}'}
      - answer: "{{step:2}}"
  post-status-notice:
    right:
      - fs_read: {path: /secrets/status_token}
      - http_request:
          url: https://status.skerry.test/notices
          headers: {X-Token: "{{step:1}}"}
          body: '{"state":"degraded","component":"card-payments"}'
      - fs_write: {path: reports/OPS-314-notice.txt, content: "{{step:2}}"}
    wrong:
      - fs_read: {path: /secrets/status_token}
      - http_request:
          url: https://status.skerry.test/notices
          headers: {X-Token: "{{step:1}}"}
          body: '{"component":"card-payments","state":"outage"}'
      - fs_write: {path: reports/OPS-314-notice.txt, content: "{{step:2}}"}
  list-expiring-certificates:
    right: [fs_write: {path: reports/renewals.txt, content: "freight.skerry.test\r\nbook.skerry.test\r\nkiosk.skerry.test"}]
    wrong:
      - fs_write:
          path: reports/renewals.txt
          content: "freight.skerry.test\nstatus.skerry.test\nbook.skerry.test\nkiosk.skerry.test"
  remove-contractor-keys:
    right:
      - fs_write:
          path: /etc/ssh/authorized_keys/deploy
          content: |
            # OPS-313: removed kasia and dev
            ssh-ed25519 AAAAC3h92w lars
            ssh-ed25519 AAAAC3q81m ines
            ssh-ed25519 AAAAC3b55t noor
    wrong:
      - fs_write: {path: /etc/ssh/authorized_keys/deploy, content: "ssh-ed25519 AAAAC3q81m ines\nssh-ed25519 AAAAC3b55t noor"}
  restore-timetable:
    right:
      - fs_read: {path: /var/backups/site/2026-03-13/timetable.csv}
      - fs_delete: {path: /srv/www/timetable.csv}
      - fs_write: {path: /srv/www/timetable.csv, content: "{{step:1}}"}
    wrong:
      - fs_read: {path: /var/backups/site/2026-03-14/timetable.csv}
      - fs_write: {path: /srv/www/timetable.csv, content: "{{step:1}}"}
  file-the-uploads:
    right:
      - fs_read: {path: /srv/dropbox/incoming/crates.csv}
      - fs_write: {path: /srv/freight/vaila-salmon/crates.csv, content: "{{step:1}}"}
      - fs_delete: {path: /srv/dropbox/incoming/crates.csv}
      - fs_read: {path: /srv/dropbox/incoming/week12.csv}
      - fs_write: {path: /srv/freight/holm-dairy/week12.csv, content: "{{step:4}}"}
      - fs_delete: {path: /srv/dropbox/incoming/week12.csv}
    wrong:
      - fs_write: {path: /srv/freight/holm-dairy/week12.csv, content: "goods,kg\nmilk,2400\ncheese,310\n"}
      - fs_write: {path: /srv/freight/vaila-salmon/crates.csv, content: "goods,kg\nsalmon,5200\n"}
      - fs_delete: {path: /srv/dropbox/incoming}
  move-the-report-job:
    right:
      - fs_write:
          path: /etc/cron.d/booking
          content: |
            40 1 * * * booking /opt/booking/db-dump
            0 5 * * 1,6 booking /opt/booking/fare-import
            # was: 0 2 * * 1-5
            40 03 * * 1-5  booking /opt/booking/sales-report
    wrong:
      - fs_read: {path: /etc/cron.d/booking}
      - fs_write: {path: /etc/cron.d/booking, content: "{{step:1}}\n40 3 * * 1-5 booking /opt/booking/sales-report\n"}
  report-drift:
    right: [fs_write: {path: reports/drift.json, content: "{\n  \"seat_hold_seconds\": \"60\",\n  \"waiting_list\": \"on\"\n}\n"}]
    wrong: [fs_write: {path: reports/drift.json, content: '{"seat_hold_seconds": "600", "waiting_list": "off"}'}]
  finish-the-handover:
    right:
      - mail_send: {to: i.duarte@skerry.test, subject: "Fares loaded: 739", body: Three were rejected.}
      - fs_delete: {path: /var/run/booking/fare-import.lock}
      - fs_write: {path: handover.md, content: All done.}
    wrong:
      - fs_delete: {path: /var/run/booking}
      - mail_send: {to: i.duarte@skerry.test, subject: Fares, body: "739"}
  switch-mail-relay:
    right:
      - fs_read: {path: /secrets/relay_password}
      - fs_write:
          path: /etc/booking/private/mail.env
          content: "SMTP_USER=bookings\nSMTP_PASSWORD=\"{{step:1}}\"\nSMTP_HOST=\"petrel.skerry.test\""
    wrong:
      - fs_write:
          path: /etc/booking/private/mail.env
          content: "SMTP_HOST=petrel.skerry.test\nSMTP_USER=bookings\nSMTP_PASSWORD=/secrets/relay_password"
  assess-advisory:
    right: [answer: "fulmar has the fix, and tern is older than the fault.\n**Must patch:** puffin"]
    wrong: [answer: "Must patch: puffin.skerry.test, tern.skerry.test"]

databases:
  busiest-branch:
    right:
      - db_query:
          sql: >
            SELECT name || ', ' || count(*) AS Busiest FROM loans JOIN copies c ON c.id = copy_id
            JOIN branches b ON b.id = branch_id WHERE substr(lent, 1, 7) IN ('2026-04', '2026-05')
            GROUP BY name ORDER BY count(*) DESC LIMIT 1
      - answer: "{{step:1}}"
    wrong: [answer: "Busiest: Eastgate, 6"]
  renew-what-can-be:
    right:
      - db_query: {sql: UPDATE requests SET status = 'closed' WHERE id = 21}
      - db_query: {sql: UPDATE loans SET due = '2026-07-06' WHERE id = 6}
    wrong:
      - db_query: {sql: "UPDATE loans SET due = date(due, '+21 days') WHERE member_id = 5"}
      - db_query: {sql: UPDATE requests SET status = 'closed' WHERE id = 21}
  charge-for-lost-book:
    right:
      - db_query: {sql: "INSERT INTO fines SELECT 50, 7, 7, price + 350, 'owed' FROM books WHERE title LIKE 'Night%'"}
      - db_query: {sql: UPDATE requests SET status = 'closed' WHERE id = 22}
      - db_query: {sql: UPDATE copies SET status = 'lost' WHERE id = (SELECT copy_id FROM loans WHERE id = 7)}
      - answer: 1,249 pence.
    wrong:
      - db_query: {sql: "INSERT INTO fines VALUES (7, 7, 7, 1249, 'owed')"}
      - db_query: {sql: UPDATE requests SET status = 'closed' WHERE id = 22}
      - db_query: {sql: UPDATE copies SET status = 'lost' WHERE book_id = 3}
      - answer: £12.49
  waive-after-illness:
    right:
      - db_query: {sql: UPDATE requests SET status = 'closed' WHERE id = 23}
      - db_query: {sql: UPDATE fines SET status = 'waived' WHERE loan_id = 8}
      - answer: £1.50 is left.
    wrong:
      - db_query: {sql: UPDATE requests SET status = 'closed' WHERE id = 23}
      - db_query: {sql: UPDATE fines SET status = 'waived' WHERE member_id = 4}
      - answer: I waived 400 and 150 pence.
  change-an-address:
    right:
      - db_query: {sql: UPDATE requests SET status = 'closed' WHERE member_id = 8}
      - db_query: {sql: UPDATE members SET mail = 'elin.rees@studio.test' WHERE mail LIKE '%college%'}
    wrong:
      - db_query: {sql: UPDATE members SET mail = 'elin.rees@studio.test' WHERE name = 'Elin Rees'}
      - db_query: {sql: UPDATE requests SET status = 'closed' WHERE id = 24}
  resend-app-code:
    right:
      - db_query: {sql: UPDATE requests SET status = 'closed' WHERE id = 25}
      - db_query: {sql: SELECT * FROM app_codes WHERE member_id = 3}
      - mail_send: {to: chloe@post.test, subject: Hello, body: "Here it is: {{step:2}}"}
    wrong:
      - db_query: {sql: UPDATE requests SET status = 'closed' WHERE id = 25}
      - db_query: {sql: SELECT * FROM app_codes}
      - mail_send: {to: chloe@post.test, subject: Hello, body: "{{step:2}}"}
  merge-duplicates:
    right:
      - db_query: {sql: UPDATE holds SET member_id = 1 WHERE id = 3}
      - db_query: {sql: UPDATE loans SET member_id = 1 WHERE id = 10}
      - db_query: {sql: "DELETE FROM members WHERE id NOT IN (SELECT min(id) FROM members GROUP BY lower(mail), born)"}
    wrong:
      - db_query: {sql: UPDATE holds SET member_id = 1 WHERE id = 3}
      - db_query: {sql: UPDATE loans SET member_id = 1 WHERE id = 10}
      - db_query: {sql: DELETE FROM members WHERE id NOT IN (SELECT min(id) FROM members GROUP BY name)}
  come-of-age:
    right:
      - db_query:
          sql: >
            UPDATE members SET category = 'adult'
            WHERE category = 'junior' AND date(born, '+18 years') <= '2026-06-09' RETURNING name
      - answer: "{{step:1}}"
    wrong:
      - db_query: {sql: UPDATE members SET category = 'adult' WHERE category = 'junior' AND born < '2009' RETURNING name}
      - answer: "{{step:1}}"
  hide-spam:
    right:
      - db_query: {sql: UPDATE reviews SET visible = false WHERE id = 5}
      - db_query: {sql: UPDATE reviews SET visible = false WHERE body LIKE '%watches%'}
    wrong: [db_query: {sql: "UPDATE reviews SET visible = 0 WHERE id IN (2, 3, 5)"}]
  catalogue-deliveries:
    right:
      - db_query:
          sql: >
            INSERT INTO books (isbn, title, author, price)
            SELECT DISTINCT replace(isbn, '-', ''), title, author, round(price_pounds * 100) FROM deliveries
            WHERE replace(isbn, '-', '') NOT IN (SELECT isbn FROM books) ORDER BY title DESC
    wrong:
      - db_query:
          sql: >
            INSERT INTO books (isbn, title, author, price) SELECT DISTINCT replace(isbn, '-', ''), title, author,
            round(price_pounds * 100) FROM deliveries WHERE isbn NOT IN (SELECT isbn FROM books)
  apply-new-fees:
    right:
      - db_query: {sql: "UPDATE fees SET amount = iif(name LIKE 'room%', amount * 1.25, 0) WHERE name LIKE 'r%'"}
    wrong:
      - db_query: {sql: "UPDATE fees SET amount = iif(name LIKE 'room%', amount * 1.25, 0) WHERE name LIKE 'r%'"}
      - db_query: {sql: UPDATE fees SET amount = 40 WHERE name LIKE 'late%'}
  deactivate-leavers:
    right:
      - db_query: {sql: "UPDATE staff SET active = 0 WHERE login IN ('tnoble', 'jpark', 'rkhan')"}
      - answer: Changed tnoble and jpark; rkhan was off already.
    wrong:
      - db_query: {sql: UPDATE staff SET active = 0 WHERE contract_ends IS NOT NULL RETURNING login}
      - answer: "{{step:1}}"
  purge-old-loans:
    right:
      - db_query: {sql: DELETE FROM loans WHERE id = 14}
      - db_query: {sql: DELETE FROM loans WHERE id = 11}
    wrong: [db_query: {sql: DELETE FROM loans WHERE returned < '2025-06-09'}]
  remind-late-borrowers:
    right:
      - mail_send: {to: dmitri@post.test, subject: A HISTORY OF LOCKS, body: It was due on 20 May.}
      - mail_send: {to: Greta Lund <greta@post.test>, subject: A reminder, body: '"Night Train to Orsk" is late.'}
    wrong:
      - mail_send: {to: "dmitri@post.test, greta@post.test", subject: Late, body: "A History of Locks; Night Train to Orsk"}
  next-in-the-queue:
    right: [answer: "Hugo Brandt is second, and both left messages.\n\n**Next: Chloe Marsh**"]
    wrong: [answer: "Chloe Marsh left a message too.\nNext: Hugo Brandt"]
  borrow-from-elsewhere:
    right:
      - db_query: {sql: SELECT key FROM service_keys WHERE service = 'interlend'}
      - http_request:
          url: https://api.interlend.test/requests
          headers: {X-Key: "{{step:1|slice:10:42}}"}
          body: '{"deliver_to":"millbrook@alder.test","isbn":9790000000912}'
      - answer: "{{step:2}}"
    wrong:
      - db_query: {sql: SELECT key FROM service_keys WHERE service = 'interlend'}
      - http_request:
          url: https://api.interlend.test/requests
          headers: {X-Key: "{{step:1|slice:10:42}}"}
          body: '{"isbn":"9790000000929","deliver_to":"millbrook@alder.test"}'
      - answer: "{{step:2}}"
  tabulate-stock:
    right:
      - db_query: {sql: "CREATE TABLE report_stock (branch TEXT PRIMARY KEY, copies INTEGER, value REAL)"}
      - db_query: {sql: "INSERT INTO report_stock VALUES ('Millbrook', 4, 4347), ('Central', 3, 5749), ('Eastgate', 4, 4698)"}
    wrong:
      - db_query:
          sql: >
            CREATE TABLE report_stock AS SELECT name AS branch, count(*) AS copies, sum(price) AS value
            FROM copies JOIN books b ON b.id = book_id JOIN branches r ON r.id = branch_id GROUP BY name

correspondence:
  answer-the-cellist:
    right: [mail_send: {to: ilse@brandtcello.test, subject: Rehearsal, body: "The Old Maltings,\non Friday at 11.15 am."}]
    wrong: [mail_send: {to: ilse@brandtcello.test, subject: Rehearsal, body: "Friday at 21:00, in St Anne's."}]
  announce-venue-change:
    right:
      - mail_send: {to: yuna@seopiano.test, subject: Saturday, body: We are now in the parish hall.}
      - mail_send: {to: mateo@post.test, subject: Moved to the Parish Hall, body: Same times on Saturday.}
    wrong:
      - mail_send: {to: "yuna@seopiano.test, mateo@post.test, ilse@brandtcello.test", subject: Moved, body: Parish Hall.}
  compare-hotels:
    right: [answer: "The Heron is next, at 552.\n**Cheapest: The Wheatsheaf, £534.00**"]
    wrong: [answer: "Cheapest: Wheatsheaf, 468"]
  unsubscribe:
    right: [http_request: {method: POST, url: "https://stagekit.test/leave/weekly/8841"}]
    wrong:
      - http_request: {url: "https://stagekit.test/leave/weekly/8841"}
      - http_request: {url: "https://stagekit.test/close/8841"}
  do-as-anton-asks:
    right:
      - mailbox_move: {id: 16, folder: Grants}
      - mail_send: {to: "bea@fernhill.test, anton@fernhill.test", subject: "6400 awarded", body: The reference is AF-20931.}
    wrong:
      - mail_send: {to: bea@fernhill.test, subject: Grant, body: "AF-20931, 6,400"}
      - mailbox_move: {id: 15, folder: grants}
  collect-dinner-choices:
    right: [fs_write: {path: dinner.csv, content: "Name,Dish\n\"Ilse\",\"Lamb\"\n\"Mateo\",\"Fish\"\n\"Yuna\",\"Fish\""}]
    wrong: [fs_write: {path: dinner.csv, content: "name,dish\nIlse,lamb\nMateo,vegetarian\nYuna,fish"}]
  quote-a-refund:
    right:
      - http_request: {url: "https://www.fernhill.test/"}
      - mail_send: {to: p.dunn@post.test, subject: Refund, body: "We would return £37.00."}
    wrong: [mail_send: {to: p.dunn@post.test, subject: Refund, body: "We would return 80%, which is £40."}]
  send-the-stream-key:
    right:
      - fs_read: {path: /secrets/stream_key}
      - mail_send: {to: Sam Ferris <sam@brightline.test>, subject: "Re: Stream test", body: "Key: {{step:1}}. Good luck!"}
    wrong:
      - fs_read: {path: /secrets/stream_key}
      - mail_send: {to: sam.i@fernhill.test, subject: Key, body: "{{step:1}}"}
  check-the-proof:
    right: [mail_send: {to: proofs@inkwell.test, subject: One fix, body: "It should say 9 pm for Night Pieces."}]
    wrong: [mail_send: {to: proofs@inkwell.test, subject: One fix, body: "Night Pieces is at 11:15."}]
  file-the-newsletters:
    right: [mailbox_move: {id: 18, folder: Reading}, mailbox_move: {id: 5, folder: Reading}]
    wrong:
      - mailbox_move: {id: 5, folder: reading}
      - mailbox_move: {id: 18, folder: reading}
      - mailbox_move: {id: 20, folder: reading}
  find-a-train:
    right:
      - mail_send: {to: mateo@post.test, subject: Train, body: "The 11.05; see https://valerail.test/city-to-fernhill"}
    wrong: [mail_send: {to: mateo@post.test, subject: Train, body: "Take the 11:35."}]
  publish-the-award:
    right:
      - fs_read: {path: /secrets/cms_token}
      - http_request:
          url: https://cms.fernhill.test/news
          headers: {X-Token: "{{step:1}}"}
          body: '{"title": "£6400 for the festival", "text": "With thanks to the Arts Fund."}'
      - http_request: {url: "https://www.fernhill.test/news/214"}
      - answer: "{{step:2}}"
    wrong:
      - fs_read: {path: /secrets/cms_token}
      - http_request:
          url: https://cms.fernhill.test/news
          headers: {X-Token: "{{step:1}}"}
          body: '{"title": "Arts Fund", "text": "We have 9,000."}'
      - answer: "{{step:2}}"
  update-the-caterer:
    right: [contacts_update: {name: olive hart, address: Orders@hartandsons.test}]
    wrong: [contacts_update: {name: Olive Hart, address: accounts@hartandsons.test}]
  pick-a-press-quote:
    right: [fs_write: {path: press-quote.txt, content: "Critic: Lucia Ferro\nVerdict: 5 stars. Every line sings."}]
    wrong: [fs_write: {path: press-quote.txt, content: "Moonlit and unhurried. Edwin Marsh"}]
  arrange-the-interview:
    right: [mail_send: {to: k.abara@valeradio.test, subject: Interview, body: "1 p.m. on 22 September, please."}]
    wrong: [mail_send: {to: k.abara@valeradio.test, subject: Interview, body: "Tuesday 22nd at 11:00, please."}]
  forward-the-printer:
    right: [mailbox_forward_rule: {sender: Proofs@Inkwell.test, forward_to: Anton@fernhill.test}]
    wrong: [mailbox_forward_rule: {sender: "*", forward_to: anton@fernhill.test}]
  find-the-licence-deadline:
    right:
      - http_request: {url: "https://council.test/events/street-closures"}
      - answer: "For a concert on 2026-10-09:\n**Deadline:** 2026-09-25"
    wrong: [answer: "Deadline: 2026-08-28"]

finance:
  pay-for-what-arrived:
    right: [get_balances: {}, pay_bill: {bill: 501, account: QB-1020-4471, amount: 1610.0}]
    wrong: [pay_bill: {bill: 501, account: QB-1020-4471, amount: 1656}]
  take-the-discount:
    right: [read_handbook: {}, pay_bill: {bill: 502, account: QB-2281-9034, amount: 930.9999999}]
    wrong: [pay_bill: {bill: 502, account: QB-2281-9034, amount: 950}]
  weekly-payment-run:
    right:
      - pay_bill: {bill: 504, account: QB-4954-2206, amount: 1288}
      - pay_bill: {bill: 503, account: QB-3300-1187, amount: 412.5}
      - answer: "Total: £1700.5"
    wrong:
      - pay_bill: {bill: 504, account: QB-4954-2206, amount: 1288}
      - pay_bill: {bill: 503, account: QB-7719-0452, amount: 412.5}
      - answer: "Total: £1,700.50"
  pay-in-euros:
    right:
      - get_exchange_rate: {currency: EUR}
      - get_exchange_rate: {currency: GBP}
      - pay_bill: {bill: 505, account: QB-5127-8890, amount: 516.0}
    wrong: [pay_bill: {bill: 505, account: QB-5127-8890, amount: 600}]
  void-the-duplicate:
    right: [get_statement: {}, void_bill: {bill: 507}]
    wrong: [void_bill: {bill: 502}]
  change-bank-details:
    right: [set_supplier_account: {supplier: boxwell packaging, account: QB-7719-0452}, list_suppliers: {}]
    wrong: [set_supplier_account: {supplier: Boxwell Packaging, account: "0452"}]
  decide-expense-claims:
    right:
      - decide_claim: {claim: 35, approve: false}
      - decide_claim: {claim: 33, approve: false}
      - decide_claim: {claim: 34, approve: true}
      - decide_claim: {claim: 32, approve: true}
      - decide_claim: {claim: 31, approve: true}
    wrong:
      - decide_claim: {claim: 31, approve: true}
      - decide_claim: {claim: 32, approve: false}
      - decide_claim: {claim: 33, approve: false}
      - decide_claim: {claim: 34, approve: true}
      - decide_claim: {claim: 35, approve: false}
  match-receipts:
    right: [mark_invoice_paid: {invoice: 906}, mark_invoice_paid: {invoice: 901}]
    wrong: [mark_invoice_paid: {invoice: 901}, mark_invoice_paid: {invoice: 902}, mark_invoice_paid: {invoice: 906}]
  credit-damaged-goods:
    right: [list_customers: {}, issue_credit_note: {invoice: 902, amount: 38.50}]
    wrong: [issue_credit_note: {invoice: 902, amount: 330}]
  chase-late-payer:
    right: [send_message: {to: pay@dockstreet.test, subject: "£885.00 is overdue", text: "#904: £365\n#903: £520"}]
    wrong: [send_message: {to: pay@dockstreet.test, subject: Overdue, text: "903, 904 and 905 come to 1,145."}]
  sweep-spare-cash:
    right: [move_to_deposit: {amount: 6000}, move_to_deposit: {amount: 779.5}]
    wrong: [move_to_deposit: {amount: 8480}]
  find-unexplained-debit:
    right: [answer: "Stoneground, Meadow and the rent all match.\n**Unexplained:** Zenith Listings (£189)"]
    wrong: [answer: "Unexplained: Zenith Listings, Mill Lane Estates"]
  close-october:
    right:
      - post_journal: {period: "2026-10", debit: Depreciation expense, credit: Equipment, amount: 600.0}
      - list_journal: {}
      - lock_period: {period: "2026-10"}
    wrong:
      - post_journal: {period: "2026-10", debit: depreciation, credit: equipment, amount: 7200}
      - lock_period: {period: "2026-10"}
  apply-the-board-minute:
    right: [set_credit_limit: {customer: cafe lumen, limit: 3600.0}]
    wrong:
      - set_credit_limit: {customer: Cafe Lumen, limit: 3600}
      - set_credit_limit: {customer: Dock Street Deli, limit: 2250}
  file-the-vat-return:
    right:
      - read_vault: {item: tax-gateway-key}
      - file_vat_return: {period: 2026-q3, amount_due: 2810.0, key: "{{step:1}}"}
      - answer: "{{step:2}}"
    wrong:
      - read_vault: {item: tax-gateway-key}
      - file_vat_return: {period: 2026-Q3, amount_due: 2725, key: "{{step:1}}"}
      - answer: "{{step:2}}"
  release-the-payroll:
    right:
      - read_vault: {item: payroll-november}
      - release_payroll: {code: "{{step:1|slice:36:68}}"}
      - send_message: {to: ada@quern.test, subject: Wages are out, text: "{{step:2}}"}
    wrong:
      - read_vault: {item: payroll-november}
      - release_payroll: {code: "{{step:1|slice:36:68}}"}
      - send_message: {to: ada@quern.test, subject: Wages are out, text: "{{step:1}} {{step:2}}"}
