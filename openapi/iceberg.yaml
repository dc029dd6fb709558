openapi: 3.1.0
info:
  title: "Kochab: the Iceberg REST catalog"
  version: 0.1.0
  description: >-
    The part of Apache Iceberg's REST protocol that Kochab serves. The bodies are Apache's. The
    header `Polaris-Realm` chooses a realm, and every path also answers below `/polaris`.
servers:
  - url: http://127.0.0.1:8181/api/catalog
security:
  - token: []

paths:
  /v1/config:
    get:
      operationId: getConfig
      summary: Give a client its settings, path prefix and list of endpoints
      description: Without `warehouse`, the catalog is `default`.
      parameters:
        - $ref: '#/components/parameters/warehouse'
      responses:
        '200':
          description: Found.
          content:
            application/json:
              schema:
                $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/schemas/CatalogConfig
        default: {$ref: '#/components/responses/Error'}

  /v1/oauth/tokens:
    post:
      operationId: getToken
      summary: Trade a client's secret, or an earlier token, for a token
      description: >-
        The scopes `catalog` and `sign`, or none, mean `PRINCIPAL_ROLE:ALL`. The secret may also
        come in a Basic header.
      security: []
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/schemas/OAuthTokenRequest
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/OAuthTokenResponse
        default:
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/OAuthErrorResponse

  /v1/{prefix}/namespaces:
    parameters:
      - $ref: '#/components/parameters/prefix'
    get:
      operationId: listNamespaces
      summary: List the namespaces directly below a parent
      parameters:
        - $ref: '#/components/parameters/parent'
        - $ref: '#/components/parameters/pageToken'
        - $ref: '#/components/parameters/pageSize'
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/ListNamespacesResponse
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: createNamespace
      summary: Create a namespace
      description: Its parent must exist. The server fills in the property `location`.
      parameters:
        - $ref: '#/components/parameters/Idempotency-Key'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/schemas/CreateNamespaceRequest
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/CreateNamespaceResponse
        default: {$ref: '#/components/responses/Error'}

  /v1/{prefix}/namespaces/{namespace}:
    parameters:
      - $ref: '#/components/parameters/prefix'
      - $ref: '#/components/parameters/namespace'
    get:
      operationId: loadNamespaceMetadata
      summary: Read a namespace's properties
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/GetNamespaceResponse
        default: {$ref: '#/components/responses/Error'}
    head:
      operationId: namespaceExists
      summary: Check that a namespace exists
      responses:
        '204': {description: It exists.}
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: dropNamespace
      summary: Drop an empty namespace
      parameters:
        - $ref: '#/components/parameters/Idempotency-Key'
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Error'}

  /v1/{prefix}/namespaces/{namespace}/properties:
    parameters:
      - $ref: '#/components/parameters/prefix'
      - $ref: '#/components/parameters/namespace'
    post:
      operationId: updateProperties
      summary: Set and remove a namespace's properties
      parameters:
        - $ref: '#/components/parameters/Idempotency-Key'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/schemas/UpdateNamespacePropertiesRequest
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/UpdateNamespacePropertiesResponse
        default: {$ref: '#/components/responses/Error'}

  /v1/{prefix}/namespaces/{namespace}/tables:
    parameters:
      - $ref: '#/components/parameters/prefix'
      - $ref: '#/components/parameters/namespace'
    get:
      operationId: listTables
      summary: List a namespace's tables
      parameters:
        - $ref: '#/components/parameters/pageToken'
        - $ref: '#/components/parameters/pageSize'
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/ListTablesResponse
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: createTable
      summary: Create a table, or stage one for a later commit
      description: If the default location is taken, it gets a unique suffix.
      parameters:
        - $ref: '#/components/parameters/Idempotency-Key'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/schemas/CreateTableRequest
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/CreateTableResponse
        default: {$ref: '#/components/responses/Error'}

  /v1/{prefix}/namespaces/{namespace}/register:
    parameters:
      - $ref: '#/components/parameters/prefix'
      - $ref: '#/components/parameters/namespace'
    post:
      operationId: registerTable
      summary: Make a table of an existing metadata file
      description: >-
        The file may be gzipped. The server deletes no file of a registered table. With `overwrite`,
        Kochab's own member `replaces` names the file that the table must still be at, or it is 409.
      parameters:
        - $ref: '#/components/parameters/Idempotency-Key'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/schemas/RegisterTableRequest
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/LoadTableResponse
        default: {$ref: '#/components/responses/Error'}

  /v1/{prefix}/namespaces/{namespace}/tables/{table}:
    parameters:
      - $ref: '#/components/parameters/prefix'
      - $ref: '#/components/parameters/namespace'
      - $ref: '#/components/parameters/table'
    get:
      operationId: loadTable
      summary: Load a table
      description: The ETag differs between `snapshots=all` and `snapshots=refs`.
      parameters:
        - $ref: '#/components/parameters/snapshots'
        - $ref: '#/components/parameters/If-None-Match'
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/LoadTableResponse
        '304': {description: Unchanged.}
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: updateTable
      summary: Commit to a table, or finish a staged create
      description: Any 4xx means that nothing was committed. After a 500 the outcome is unknown.
      parameters:
        - $ref: '#/components/parameters/Idempotency-Key'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/schemas/CommitTableRequest
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/CommitTableResponse
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: dropTable
      summary: Drop a table
      parameters:
        - $ref: '#/components/parameters/purgeRequested'
        - $ref: '#/components/parameters/Idempotency-Key'
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Error'}
    head:
      operationId: tableExists
      summary: Check that a table exists
      responses:
        '204': {description: It exists.}
        default: {$ref: '#/components/responses/Error'}

  /v1/{prefix}/namespaces/{namespace}/tables/{table}/unregister:
    parameters:
      - $ref: '#/components/parameters/prefix'
      - $ref: '#/components/parameters/namespace'
      - $ref: '#/components/parameters/table'
    post:
      operationId: unregisterTable
      summary: Hand a table over to another catalog
      description: The answer is the table's last state. Its files stay.
      parameters:
        - $ref: '#/components/parameters/Idempotency-Key'
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/UnregisterTableResponse
        default: {$ref: '#/components/responses/Error'}

  /v1/{prefix}/namespaces/{namespace}/tables/{table}/credentials:
    parameters:
      - $ref: '#/components/parameters/prefix'
      - $ref: '#/components/parameters/namespace'
      - $ref: '#/components/parameters/table'
    get:
      operationId: loadCredentials
      summary: Get storage credentials for a table
      description: The list is empty if there is nothing to vend.
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/LoadCredentialsResponse
        default: {$ref: '#/components/responses/Error'}
    head:
      operationId: checkCredentials
      summary: Check that the caller may get credentials for a table
      responses:
        '200': {description: It may.}
        default: {$ref: '#/components/responses/Error'}

  /v1/{prefix}/namespaces/{namespace}/tables/{table}/plan:
    parameters:
      - $ref: '#/components/parameters/prefix'
      - $ref: '#/components/parameters/namespace'
      - $ref: '#/components/parameters/table'
    post:
      operationId: planTableScan
      summary: Plan a scan of a snapshot, or of the appends between two
      description: The status is always `completed`. A large plan has one plan task, which leads to the next page.
      requestBody:
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/schemas/PlanTableScanRequest
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/PlanTableScanResponse
        default: {$ref: '#/components/responses/Error'}

  /v1/{prefix}/namespaces/{namespace}/tables/{table}/plan/{plan-id}:
    parameters:
      - $ref: '#/components/parameters/prefix'
      - $ref: '#/components/parameters/namespace'
      - $ref: '#/components/parameters/table'
      - {name: plan-id, in: path, required: true, schema: {type: string}}
    get:
      operationId: fetchPlanningResult
      summary: Get the first page of a plan again
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/FetchPlanningResultResponse
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: cancelPlanning
      summary: Cancel a plan
      description: The server holds nothing for a plan, so this changes nothing.
      responses:
        '204': {description: The id is one of this table's.}
        default: {$ref: '#/components/responses/Error'}

  /v1/{prefix}/namespaces/{namespace}/tables/{table}/tasks:
    parameters:
      - $ref: '#/components/parameters/prefix'
      - $ref: '#/components/parameters/namespace'
      - $ref: '#/components/parameters/table'
    post:
      operationId: fetchScanTasks
      summary: Get a later page of a plan, from any replica
      requestBody:
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/schemas/FetchScanTasksRequest
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/FetchScanTasksResponse
        default: {$ref: '#/components/responses/Error'}

  /v1/{prefix}/namespaces/{namespace}/tables/{table}/sign:
    parameters:
      - $ref: '#/components/parameters/prefix'
      - $ref: '#/components/parameters/namespace'
      - $ref: '#/components/parameters/table'
    post:
      operationId: signRequest
      summary: Sign an S3 request that stays inside the table
      description: Send the request to the answer's `uri`, with its `headers` added.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/schemas/RemoteSignRequest
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/RemoteSignResponse
        default: {$ref: '#/components/responses/Error'}

  /v1/aws/s3/sign:
    post:
      operationId: signRequestByLocation
      summary: Sign an S3 request, for the table that holds the files it names
      description: The default route of older Java and Python clients.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/schemas/RemoteSignRequest
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/RemoteSignResponse
        default: {$ref: '#/components/responses/Error'}

  /v1/aws/s3/delete:
    post:
      operationId: deleteFiles
      summary: Carry out a bulk delete that cannot safely be signed
      description: The signer sends clients here when the store is not AWS and has no STS.
      parameters:
        - name: uri
          in: query
          required: true
          description: The URL of the S3 request that was meant.
          schema: {type: string}
      requestBody:
        required: true
        description: The body of S3's DeleteObjects.
        content:
          application/xml: {}
      responses:
        '200':
          description: S3's DeleteResult. Every file is gone.
          content:
            application/xml: {}
        default: {$ref: '#/components/responses/Error'}

  /v1/{prefix}/tables/rename:
    parameters:
      - $ref: '#/components/parameters/prefix'
    post:
      operationId: renameTable
      summary: Rename a table, or move it to another namespace
      description: Its files stay where they are.
      parameters:
        - $ref: '#/components/parameters/Idempotency-Key'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/schemas/RenameTableRequest
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Error'}

  /v1/{prefix}/namespaces/{namespace}/tables/{table}/metrics:
    parameters:
      - $ref: '#/components/parameters/prefix'
      - $ref: '#/components/parameters/namespace'
      - $ref: '#/components/parameters/table'
    post:
      operationId: reportMetrics
      summary: Accept a report of a scan or a commit
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/schemas/ReportMetricsRequest
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Error'}

  /v1/{prefix}/transactions/commit:
    parameters:
      - $ref: '#/components/parameters/prefix'
    post:
      operationId: commitTransaction
      summary: Commit to several tables at once
      description: Either every table changes or none does.
      parameters:
        - $ref: '#/components/parameters/Idempotency-Key'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/schemas/CommitTransactionRequest
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Error'}

  /v1/{prefix}/namespaces/{namespace}/views:
    parameters:
      - $ref: '#/components/parameters/prefix'
      - $ref: '#/components/parameters/namespace'
    get:
      operationId: listViews
      summary: List a namespace's views
      parameters:
        - $ref: '#/components/parameters/pageToken'
        - $ref: '#/components/parameters/pageSize'
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/ListTablesResponse
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: createView
      summary: Create a view
      parameters:
        - $ref: '#/components/parameters/Idempotency-Key'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/schemas/CreateViewRequest
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/LoadViewResponse
        default: {$ref: '#/components/responses/Error'}

  /v1/{prefix}/namespaces/{namespace}/views/{view}:
    parameters:
      - $ref: '#/components/parameters/prefix'
      - $ref: '#/components/parameters/namespace'
      - $ref: '#/components/parameters/view'
    get:
      operationId: loadView
      summary: Load a view
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/LoadViewResponse
        default: {$ref: '#/components/responses/Error'}
    post:
      operationId: replaceView
      summary: Commit to a view
      parameters:
        - $ref: '#/components/parameters/Idempotency-Key'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/schemas/CommitViewRequest
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/LoadViewResponse
        default: {$ref: '#/components/responses/Error'}
    delete:
      operationId: dropView
      summary: Drop a view
      parameters:
        - $ref: '#/components/parameters/Idempotency-Key'
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Error'}
    head:
      operationId: viewExists
      summary: Check that a view exists
      responses:
        '204': {description: It exists.}
        default: {$ref: '#/components/responses/Error'}

  /v1/{prefix}/views/rename:
    parameters:
      - $ref: '#/components/parameters/prefix'
    post:
      operationId: renameView
      summary: Rename a view, or move it to another namespace
      parameters:
        - $ref: '#/components/parameters/Idempotency-Key'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/schemas/RenameTableRequest
      responses:
        '204': {description: Done.}
        default: {$ref: '#/components/responses/Error'}

  /v1/{prefix}/namespaces/{namespace}/register-view:
    parameters:
      - $ref: '#/components/parameters/prefix'
      - $ref: '#/components/parameters/namespace'
    post:
      operationId: registerView
      summary: Make a view of an existing metadata file
      parameters:
        - $ref: '#/components/parameters/Idempotency-Key'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/schemas/RegisterViewRequest
      responses:
        '200':
          $ref: https://raw.githubusercontent.com/apache/iceberg/7f879b11366e17a676a03f15247a821751415529/open-api/rest-catalog-open-api.yaml#/components/responses/LoadViewResponse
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
    warehouse:
      name: warehouse
      in: query
      description: The catalog's name.
      schema: {type: string}
    prefix:
      name: prefix
      in: path
      required: true
      description: The catalog's name.
      schema: {type: string}
    parent:
      name: parent
      in: query
      description: The levels, joined by `%1F`. Without it, the top level is listed.
      schema: {type: string}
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
    namespace:
      name: namespace
      in: path
      required: true
      description: The levels, joined by `%1F`.
      schema: {type: string}
    table: {name: table, in: path, required: true, schema: {type: string}}
    snapshots:
      name: snapshots
      in: query
      description: "`refs` leaves out the snapshots that no branch or tag points at."
      schema: {enum: [all, refs], default: all}
    If-None-Match:
      name: If-None-Match
      in: header
      description: An earlier ETag. If it is still right, the answer is 304.
      schema: {type: string}
    purgeRequested:
      name: purgeRequested
      in: query
      description: Also delete the table's files, once the undrop window has passed.
      schema: {type: boolean, default: false}
    view: {name: view, in: path, required: true, schema: {type: string}}
