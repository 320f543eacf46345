openapi: 3.0.3
paths:
  x-note: not a path
  /books:
    get:
      operationId: listBooks
      parameters:
        - {name: limit, in: query, schema: {type: integer, maximum: 100}}
        - {name: tag, in: query, schema: {type: array, items: {type: string}}}
        - {name: ids, in: query, explode: false, schema: {type: array, items: {type: integer}}}
        - {name: year, in: query, style: deepObject, schema: {properties: {gt: {type: integer}}}}
        - {name: paging, in: query, schema: {properties: {page: {type: integer}}}}
        - {name: where, in: query, content: {application/json: {schema: {type: object}}}}
        - {name: edition, in: query, schema: {type: string, enum: [1, 2024-01-01]}}
        - {name: key, in: query, required: true, schema: {type: string}}
        - {name: X-Tenant, in: header, schema: {type: string}}
        - {name: Authorization, in: header, required: true, schema: {type: string}}
    post:
      operationId: createBook
      requestBody: &book
        required: true
        content:
          application/json; charset=utf-8: {schema: {$ref: "#/components/schemas/Book"}}
          application/x-www-form-urlencoded: {schema: {$ref: "#/components/schemas/Book"}}
          application/xml: {schema: {$ref: "#/components/schemas/Book"}}
    put:
      operationId: replaceBooks
      requestBody: {content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Book"}}}}}
  /books/export:
    get: {operationId: exportBooks}
  /books/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get: {operationId: getBook}
    put: {operationId: updateBook, requestBody: {<<: *book}}
    delete: {}
  /books/{id}:lend:
    get: {operationId: lendBook}
  /books/{id}/cover:
    post:
      operationId: uploadCover
      requestBody:
        content:
          image/*: {schema: {type: string, format: binary}}
          multipart/form-data:
            schema: {properties: {file: {type: string, format: binary}, width: {type: integer}}}
  /books/{id}/notes:
    get: {operationId: listNotes}
    post: {operationId: addNote, requestBody: {content: {application/json: {}}}}
  /{kind}/new/notes:
    get: {operationId: listNewNotes}
  /files/{name}.{format}:
    get: {operationId: getFile}
components:
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
  schemas:
    Book:
      type: object
      required: [id, title]
      properties:
        id: {type: string, readOnly: true}
        title: {type: string}
        cents: {type: integer}
        sequel: {nullable: true, allOf: [{$ref: "#/components/schemas/Book"}]}
        parts: {type: array, items: {properties: {pages: {type: integer}}}}
