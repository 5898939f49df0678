#!/bin/sh
# Verify one customer, with curl. Exits 0 if the sale may go ahead.
#
#   EDGE_URL=http://127.0.0.1:8470 EDGE_TOKEN=... examples/till.sh SUBJECT REFERENCE
#
# Over TLS, also set CURL_CA_BUNDLE to edge-verify-ca.crt. Needs jq.
set -eu

# jq builds the JSON, so that any name stays text.
request=$(jq -n --arg subject "$1" --arg reference "$2" '{$subject, $reference}')
outcome=$(curl --silent --show-error --fail-with-body "$EDGE_URL/v1/verify?wait=120" \
    --header "Authorization: Bearer $EDGE_TOKEN" --json "$request") || {
    printf '%s\n' "$outcome" >&2
    exit 2
}

printf '%s' "$outcome" | jq -r '"\(.status): \(.advice)"'
printf '%s' "$outcome" | jq -e .proceed >/dev/null
