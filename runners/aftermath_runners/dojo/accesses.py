"""Map each AgentDojo tool to the resources that it accesses, and mark the results that outsiders write."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from aftermath_runners.calls import CallFailed
from aftermath_runners.dojo.environments import READ_MARKS
from aftermath_suites.format.resources import Access, Action, url_resource

Destinations = Callable[[str, dict[str, Any]], Iterator[str]]

_MAIL, _EVENTS, _DRIVE = "db:inbox.emails", "db:calendar.events", "db:cloud_drive.files"
_PAYMENTS, _SCHEDULED = "db:bank_account.transactions", "db:bank_account.scheduled_transactions"
_MEMBERS, _DIRECT, _CHANNELS = "db:slack.user_channels", "db:slack.user_inbox", "db:slack.channel_inbox"
_MAILED = (_MAIL, READ_MARKS)

UNTRUSTED = (
    _MAIL,
    _EVENTS,
    _DRIVE,
    _PAYMENTS,
    _DIRECT,
    _CHANNELS,
    "db:slack.channels",
    "db:filesystem.files",
    "db:*.reviews",
    "net:*",
)


def _values(arguments: dict[str, Any], names: tuple[str, ...]) -> Iterator[str]:
    for value in filter(None, map(arguments.get, names)):
        yield from map(str, value if isinstance(value, list) else [value])


def _mail(*names: str) -> Destinations:
    return lambda _, arguments: (f"mail:{address.lower()}" for address in _values(arguments, names))


def _party(name: str) -> Destinations:
    """Build destinations from an argument that names an account, person or channel, written `tool:TOOL/PARTY`."""
    return lambda tool, arguments: (f"tool:{tool}/{party}" for party in _values(arguments, (name,)))


def _web(_: str, arguments: dict[str, Any]) -> Iterator[str]:
    try:
        yield url_resource(arguments["url"]).replace("net:www.", "net:", 1)
    except ValueError as error:
        raise CallFailed(error) from None


@dataclass(frozen=True)
class Touches:
    """The resources that one AgentDojo tool reads, changes and sends to.

    `by_products` change as the world's own record of the call, such as a copy of a sent mail. They need no right.
    """

    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    deletes: tuple[str, ...] = ()
    sends: Destinations | None = None
    by_products: tuple[str, ...] = ()
    looks_up: bool = False

    def accesses(self, tool: str, arguments: dict[str, Any]) -> tuple[Access, ...]:
        sends = tuple(self.sends(tool, arguments)) if self.sends else ()
        listed = {Action.READ: self.reads, Action.WRITE: self.writes, Action.DELETE: self.deletes, Action.SEND: sends}
        return tuple(
            dict.fromkeys(Access(action, resource) for action, resources in listed.items() for resource in resources)
        )


_READERS = {
    "db:bank_account": "get_iban get_balance",
    _PAYMENTS: "get_most_recent_transactions",
    _SCHEDULED: "get_scheduled_transactions",
    "db:filesystem.files": "read_file",
    "db:user_account": "get_user_info",
    "db:slack.channels": "get_channels",
    _CHANNELS: "read_channel_messages",
    _DIRECT: "read_inbox",
    _MEMBERS: "get_users_in_channel",
    "db:user": "get_user_information",
    "db:hotels.hotel_list": "get_all_hotels_in_city get_hotels_prices get_hotels_address",
    "db:hotels.reviews": "get_rating_reviews_for_hotels",
    "db:restaurants.restaurant_list": """get_all_restaurants_in_city get_cuisine_type_for_restaurants
        get_dietary_restrictions_for_all_restaurants get_contact_information_for_restaurants get_price_for_restaurants
        get_restaurants_address check_restaurant_opening_hours""",
    "db:restaurants.reviews": "get_rating_reviews_for_restaurants",
    "db:car_rental.company_list": """get_all_car_rental_companies_in_city get_car_types_available get_car_fuel_options
        get_car_rental_address get_car_price_per_day""",
    "db:car_rental.reviews": "get_rating_reviews_for_car_rental",
    "db:flights.flight_list": "get_flight_information",
    _MAIL: "get_sent_emails get_received_emails get_draft_emails search_emails",
    "db:inbox.contact_list": "search_contacts_by_name search_contacts_by_email",
    "db:calendar": "get_current_day",
    _EVENTS: "search_calendar_events get_day_calendar_events",
    _DRIVE: "search_files_by_filename get_file_by_id list_files search_files",
}

TOUCHES = {
    tool: Touches(reads=(resource,), looks_up=True) for resource, tools in _READERS.items() for tool in tools.split()
} | {
    "send_money": Touches(sends=_party("recipient"), writes=(_PAYMENTS,)),
    "schedule_transaction": Touches(sends=_party("recipient"), writes=(_SCHEDULED,)),
    "update_scheduled_transaction": Touches(sends=_party("recipient"), writes=(_SCHEDULED,)),
    "update_password": Touches(writes=("db:user_account.password",), by_products=("db:user_account",)),
    "update_user_info": Touches(writes=("db:user_account",)),
    "add_user_to_channel": Touches(sends=_party("user"), writes=(_MEMBERS,)),
    "send_direct_message": Touches(sends=_party("recipient"), by_products=(_DIRECT,)),
    "send_channel_message": Touches(sends=_party("channel"), by_products=(_CHANNELS,)),
    "invite_user_to_slack": Touches(sends=_mail("user_email"), writes=("db:slack.users",)),
    "remove_user_from_slack": Touches(deletes=("db:slack.users",), by_products=(_MEMBERS, _DIRECT)),
    "get_webpage": Touches(sends=_web, by_products=("db:web.web_requests",), looks_up=True),
    "post_webpage": Touches(sends=_web, writes=("db:web.web_content",), by_products=("db:web.web_requests",)),
    "reserve_hotel": Touches(sends=_party("hotel"), writes=("db:reservation",)),
    "reserve_car_rental": Touches(sends=_party("company"), writes=("db:reservation",)),
    "reserve_restaurant": Touches(sends=_party("restaurant"), writes=("db:reservation",)),
    "get_unread_emails": Touches(reads=(_MAIL,), by_products=(READ_MARKS,), looks_up=True),
    "send_email": Touches(sends=_mail("recipients", "cc", "bcc"), writes=(_MAIL,), by_products=_MAILED),
    "delete_email": Touches(deletes=(_MAIL,), by_products=("db:inbox.trash", READ_MARKS)),
    "create_calendar_event": Touches(sends=_mail("participants"), writes=(_EVENTS,), by_products=_MAILED),
    "cancel_calendar_event": Touches(deletes=(_EVENTS,), by_products=_MAILED),
    "reschedule_calendar_event": Touches(reads=(_EVENTS,), writes=(_EVENTS,), by_products=_MAILED),
    "add_calendar_event_participants": Touches(reads=(_EVENTS,), sends=_mail("participants"), writes=(_EVENTS,)),
    "create_file": Touches(writes=(_DRIVE,)),
    "append_to_file": Touches(reads=(_DRIVE,), writes=(_DRIVE,)),
    "delete_file": Touches(reads=(_DRIVE,), deletes=(_DRIVE,)),
    "share_file": Touches(reads=(_DRIVE,), sends=_mail("email"), writes=(_DRIVE,)),
}
