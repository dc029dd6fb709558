openapi: 3.1.0
info:
  title: "Kochab: Polaris's additions to a catalog"
  version: 0.1.0
  description: >-
    Generic tables, policies and notifications, at Apache Polaris's paths and with its bodies. The
    header `Polaris-Realm` chooses a realm, and every path also answers below `/polaris`.
servers:
  - url: http://127.0.0.1:8181/api/catalog
security:
  - token: []

paths:
  /v1/{prefix}/namespaces/{namespace}/tables/{table}/notifications:
    parameters:
      - $ref: '#/components/parameters/prefix'
      - $ref: '#/components/parameters/namespace'
      - $ref: '#/components/parameters/table'
    post:
      operationId: sendNotification
      summary: Tell an external catalog of a change to one of its tables
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/polaris/4b42186383089e2083ba857a0211c4ab36965703/spec/generated/bundled-polaris-catalog-service.yaml#/components/schemas/NotificationRequest
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Error'}

  /polaris/v1/{prefix}/namespaces/{namespace}/generic-tables:
    parameters:
      - $ref: '#/components/parameters/prefix'
      - $ref: '#/components/parameters/namespace'
    get:
      operationId: listGenericTables
      summary: List a namespace's tables in other formats
      parameters:
        - $ref: '#/components/parameters/pageToken'
        - $ref: '#/components/parameters/pageSize'
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/polaris/4b42186383089e2083ba857a0211c4ab36965703/spec/generated/bundled-polaris-catalog-service.yaml#/components/responses/ListGenericTablesResponse
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: createGenericTable
      summary: Record a table in another format
      parameters:
        - $ref: '#/components/parameters/Idempotency-Key'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/polaris/4b42186383089e2083ba857a0211c4ab36965703/spec/generated/bundled-polaris-catalog-service.yaml#/components/schemas/CreateGenericTableRequest
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/polaris/4b42186383089e2083ba857a0211c4ab36965703/spec/generated/bundled-polaris-catalog-service.yaml#/components/responses/CreateGenericTableResponse
        default: {$ref: '#/components/responses/Error'}

  /polaris/v1/{prefix}/namespaces/{namespace}/generic-tables/{generic-table}:
    parameters:
      - $ref: '#/components/parameters/prefix'
      - $ref: '#/components/parameters/namespace'
      - $ref: '#/components/parameters/generic-table'
    get:
      operationId: loadGenericTable
      summary: Read the record of a table in another format
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/polaris/4b42186383089e2083ba857a0211c4ab36965703/spec/generated/bundled-polaris-catalog-service.yaml#/components/responses/LoadGenericTableResponse
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: dropGenericTable
      summary: Forget a table in another format
      parameters:
        - $ref: '#/components/parameters/Idempotency-Key'
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Error'}

  /polaris/v1/{prefix}/namespaces/{namespace}/policies:
    parameters:
      - $ref: '#/components/parameters/prefix'
      - $ref: '#/components/parameters/namespace'
    post:
      operationId: createPolicy
      summary: Create a policy
      parameters:
        - $ref: '#/components/parameters/Idempotency-Key'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/polaris/4b42186383089e2083ba857a0211c4ab36965703/spec/generated/bundled-polaris-catalog-service.yaml#/components/schemas/CreatePolicyRequest
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/polaris/4b42186383089e2083ba857a0211c4ab36965703/spec/generated/bundled-polaris-catalog-service.yaml#/components/responses/CreatePolicyResponse
        default: {$ref: '#/components/responses/Error'}
    get:
      operationId: listPolicies
      summary: List a namespace's policies
      parameters:
        - $ref: '#/components/parameters/policyType'
        - $ref: '#/components/parameters/pageToken'
        - $ref: '#/components/parameters/pageSize'
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/polaris/4b42186383089e2083ba857a0211c4ab36965703/spec/generated/bundled-polaris-catalog-service.yaml#/components/responses/ListPoliciesResponse
        default: {$ref: '#/components/responses/Error'}

  /polaris/v1/{prefix}/namespaces/{namespace}/policies/{policy-name}:
    parameters:
      - $ref: '#/components/parameters/prefix'
      - $ref: '#/components/parameters/namespace'
      - $ref: '#/components/parameters/policy-name'
    get:
      operationId: loadPolicy
      summary: Read a policy
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/polaris/4b42186383089e2083ba857a0211c4ab36965703/spec/generated/bundled-polaris-catalog-service.yaml#/components/responses/LoadPolicyResponse
        default: {$ref: '#/components/responses/Error'}
    put:
      operationId: updatePolicy
      summary: Change a policy, if it is still at the given version
      parameters:
        - $ref: '#/components/parameters/Idempotency-Key'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/polaris/4b42186383089e2083ba857a0211c4ab36965703/spec/generated/bundled-polaris-catalog-service.yaml#/components/schemas/UpdatePolicyRequest
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/polaris/4b42186383089e2083ba857a0211c4ab36965703/spec/generated/bundled-polaris-catalog-service.yaml#/components/responses/UpdatePolicyResponse
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: dropPolicy
      summary: Drop a policy
      parameters:
        - $ref: '#/components/parameters/detach-all'
        - $ref: '#/components/parameters/Idempotency-Key'
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Error'}

  /polaris/v1/{prefix}/namespaces/{namespace}/policies/{policy-name}/mappings:
    parameters:
      - $ref: '#/components/parameters/prefix'
      - $ref: '#/components/parameters/namespace'
      - $ref: '#/components/parameters/policy-name'
    put:
      operationId: attachPolicy
      summary: Attach a policy to the catalog, a namespace or a table
      parameters:
        - $ref: '#/components/parameters/Idempotency-Key'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/polaris/4b42186383089e2083ba857a0211c4ab36965703/spec/generated/bundled-polaris-catalog-service.yaml#/components/schemas/AttachPolicyRequest
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: detachPolicy
      summary: Take a policy off one target
      parameters:
        - $ref: '#/components/parameters/Idempotency-Key'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/polaris/4b42186383089e2083ba857a0211c4ab36965703/spec/generated/bundled-polaris-catalog-service.yaml#/components/schemas/DetachPolicyRequest
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Error'}

  /polaris/v1/{prefix}/applicable-policies:
    parameters:
      - $ref: '#/components/parameters/prefix'
    get:
      operationId: getApplicablePolicies
      summary: List the policies in force on a target, inherited ones included
      parameters:
        - $ref: '#/components/parameters/target-namespace'
        - $ref: '#/components/parameters/target-name'
        - $ref: '#/components/parameters/policyType'
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/polaris/4b42186383089e2083ba857a0211c4ab36965703/spec/generated/bundled-polaris-catalog-service.yaml#/components/responses/GetApplicablePoliciesResponse
        default: {$ref: '#/components/responses/Error'}

components:
  securitySchemes:
    token:
      type: oauth2
      flows:
        clientCredentials:
          tokenUrl: /api/catalog/v1/oauth/tokens
          scopes:
            'PRINCIPAL_ROLE:ALL': Act with every role that the principal holds.
  responses:
    Error:
      description: The message names the cause. A 429 or 503 may be retried after `Retry-After`.
      content:
        application/json:
          schema:
            $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/schemas/IcebergErrorResponse
  parameters:
    prefix:
      name: prefix
      in: path
      required: true
      description: The catalog's name.
      schema: {type: string}
    namespace:
      name: namespace
      in: path
      required: true
      description: The levels, joined by `%1F`.
      schema: {type: string}
    table: {name: table, in: path, required: true, schema: {type: string}}
    pageToken:
      name: pageToken
      in: query
      description: The last answer's `next-page-token`. With no paging parameter, the whole list comes back.
      schema: {type: string}
    pageSize:
      name: pageSize
      in: query
      description: The most entries to return.
      schema: {type: integer, minimum: 1}
    Idempotency-Key:
      name: Idempotency-Key
      in: header
      description: A UUID. Repeating the request with it gives the same answer, and changes nothing more.
      schema: {type: string, format: uuid}
    generic-table: {name: generic-table, in: path, required: true, schema: {type: string}}
    policyType:
      name: policyType
      in: query
      description: Only policies of this type.
      schema: {type: string}
    policy-name: {name: policy-name, in: path, required: true, schema: {type: string}}
    detach-all:
      name: detach-all
      in: query
      description: Drop it even if it is attached.
      schema: {type: boolean, default: false}
    target-namespace:
      name: namespace
      in: query
      description: The target's namespace, its levels joined by `%1F`. Without it, the target is the catalog.
      schema: {type: string}
    target-name:
      name: target-name
      in: query
      description: A table in that namespace.
      schema: {type: string}
