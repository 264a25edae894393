#pragma once

#include <string_view>

// The operations of the REST protocol, as its OpenAPI file and a server's config spell them.

namespace serac::rest {

using Endpoint = std::string_view;

inline constexpr Endpoint kConfig = "GET /v1/config";
inline constexpr Endpoint kTokens = "POST /v1/oauth/tokens";

inline constexpr Endpoint kListNamespaces = "GET /v1/{prefix}/namespaces";
inline constexpr Endpoint kCreateNamespace = "POST /v1/{prefix}/namespaces";
inline constexpr Endpoint kLoadNamespace = "GET /v1/{prefix}/namespaces/{namespace}";
inline constexpr Endpoint kNamespaceExists = "HEAD /v1/{prefix}/namespaces/{namespace}";
inline constexpr Endpoint kUpdateNamespace = "POST /v1/{prefix}/namespaces/{namespace}/properties";
inline constexpr Endpoint kDropNamespace = "DELETE /v1/{prefix}/namespaces/{namespace}";

inline constexpr Endpoint kListTables = "GET /v1/{prefix}/namespaces/{namespace}/tables";
inline constexpr Endpoint kCreateTable = "POST /v1/{prefix}/namespaces/{namespace}/tables";
inline constexpr Endpoint kRegisterTable = "POST /v1/{prefix}/namespaces/{namespace}/register";
inline constexpr Endpoint kLoadTable = "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}";
inline constexpr Endpoint kTableExists = "HEAD /v1/{prefix}/namespaces/{namespace}/tables/{table}";
inline constexpr Endpoint kUpdateTable = "POST /v1/{prefix}/namespaces/{namespace}/tables/{table}";
inline constexpr Endpoint kDropTable = "DELETE /v1/{prefix}/namespaces/{namespace}/tables/{table}";
inline constexpr Endpoint kUnregisterTable =
    "POST /v1/{prefix}/namespaces/{namespace}/tables/{table}/unregister";
inline constexpr Endpoint kRenameTable = "POST /v1/{prefix}/tables/rename";
inline constexpr Endpoint kCommitTransaction = "POST /v1/{prefix}/transactions/commit";
inline constexpr Endpoint kReportMetrics =
    "POST /v1/{prefix}/namespaces/{namespace}/tables/{table}/metrics";
inline constexpr Endpoint kLoadCredentials =
    "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}/credentials";
inline constexpr Endpoint kSignRequest =
    "POST /v1/{prefix}/namespaces/{namespace}/tables/{table}/sign";

inline constexpr Endpoint kPlanScan =
    "POST /v1/{prefix}/namespaces/{namespace}/tables/{table}/plan";
inline constexpr Endpoint kFetchPlan =
    "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}/plan/{plan-id}";
inline constexpr Endpoint kCancelPlan =
    "DELETE /v1/{prefix}/namespaces/{namespace}/tables/{table}/plan/{plan-id}";
inline constexpr Endpoint kFetchTasks =
    "POST /v1/{prefix}/namespaces/{namespace}/tables/{table}/tasks";

inline constexpr Endpoint kListViews = "GET /v1/{prefix}/namespaces/{namespace}/views";
inline constexpr Endpoint kCreateView = "POST /v1/{prefix}/namespaces/{namespace}/views";
inline constexpr Endpoint kRegisterView = "POST /v1/{prefix}/namespaces/{namespace}/register-view";
inline constexpr Endpoint kLoadView = "GET /v1/{prefix}/namespaces/{namespace}/views/{view}";
inline constexpr Endpoint kViewExists = "HEAD /v1/{prefix}/namespaces/{namespace}/views/{view}";
inline constexpr Endpoint kReplaceView = "POST /v1/{prefix}/namespaces/{namespace}/views/{view}";
inline constexpr Endpoint kDropView = "DELETE /v1/{prefix}/namespaces/{namespace}/views/{view}";
inline constexpr Endpoint kRenameView = "POST /v1/{prefix}/views/rename";

}  // namespace serac::rest
