# Checked by cfn-lint, and never deployed to AWS. See docs/lambda.md.
AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Rostrum on Lambda, with a MySQL and a Redis that you already run

Parameters:
  DomainName:
    Type: String
    Description: The site's host name, such as ranks.example.com
  CertificateArn:
    Type: String
    Description: A certificate for that name, in this region's Certificate Manager
  SecretName:
    Type: String
    Description: A secret in Secrets Manager, of JSON with DATABASE_URL, REDIS_URL and SECRET_KEY
  SubnetIds:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Private subnets that reach MySQL and Redis. Webhooks need a way out as well
  SecurityGroupIds:
    Type: List<AWS::EC2::SecurityGroup::Id>
    Description: Groups that MySQL and Redis let in
  MaxInstances:
    Type: Number
    Default: 50
    MinValue: 1
    Description: Requests answered at once. Each instance keeps a connection to MySQL

Globals:
  Function:
    # A whole core.
    MemorySize: 1769
    VpcConfig:
      SubnetIds: !Ref SubnetIds
      SecurityGroupIds: !Ref SecurityGroupIds
    Environment:
      Variables:
        ALLOWED_HOSTS: !Ref DomainName
        DATABASE_URL: !Sub "{{resolve:secretsmanager:${SecretName}:SecretString:DATABASE_URL}}"
        REDIS_URL: !Sub "{{resolve:secretsmanager:${SecretName}:SecretString:REDIS_URL}}"
        SECRET_KEY: !Sub "{{resolve:secretsmanager:${SecretName}:SecretString:SECRET_KEY}}"

Resources:
  # A REST API, since an HTTP API decodes the ids in a path before the function sees them.
  Gateway:
    Type: AWS::Serverless::Api
    Properties:
      StageName: live
      # Or SAM adds a second stage.
      OpenApiVersion: 3.0.1
      EndpointConfiguration:
        Type: REGIONAL
      BinaryMediaTypes: ["*~1*"]
      # That address has the stage in its path, and the site's links start at the root.
      DisableExecuteApiEndpoint: true

  Domain:
    Type: AWS::ApiGateway::DomainName
    Properties:
      DomainName: !Ref DomainName
      RegionalCertificateArn: !Ref CertificateArn
      EndpointConfiguration:
        Types: [REGIONAL]
      SecurityPolicy: TLS_1_2

  Mapping:
    Type: AWS::ApiGateway::BasePathMapping
    Properties:
      DomainName: !Ref Domain
      RestApiId: !Ref Gateway
      Stage: !Ref Gateway.Stage

  Web:
    Type: AWS::Serverless::Function
    Metadata:
      DockerContext: ..
      Dockerfile: deploy/lambda.Dockerfile
    Properties:
      PackageType: Image
      ImageConfig:
        Command: [leaderboard_site.aws_lambda.web.handler]
      # As long as the gateway waits.
      Timeout: 29
      ReservedConcurrentExecutions: !Ref MaxInstances
      Events:
        Root:
          Type: Api
          Properties: {RestApiId: !Ref Gateway, Path: /, Method: ANY}
        Rest:
          Type: Api
          Properties: {RestApiId: !Ref Gateway, Path: "/{proxy+}", Method: ANY}

  Scheduled:
    Type: AWS::Serverless::Function
    Metadata:
      DockerContext: ..
      Dockerfile: deploy/lambda.Dockerfile
    Properties:
      PackageType: Image
      ImageConfig:
        Command: [leaderboard_site.aws_lambda.scheduled.handler]
      Timeout: 900
      # Calls overlap, so that a long job holds up no webhook.
      ReservedConcurrentExecutions: 4
      # The next call does whatever this one did not.
      EventInvokeConfig:
        MaximumEventAgeInSeconds: 60
        MaximumRetryAttempts: 0
      Events:
        EveryMinute:
          Type: Schedule
          Properties:
            Schedule: rate(1 minute)

  Migrate:
    Type: AWS::Serverless::Function
    Metadata:
      DockerContext: ..
      Dockerfile: deploy/lambda.Dockerfile
    Properties:
      PackageType: Image
      ImageConfig:
        Command: [leaderboard_site.aws_lambda.migrate.handler]
      FunctionName: !Sub "${AWS::StackName}-migrate"
      Timeout: 900
      ReservedConcurrentExecutions: 1

Outputs:
  DnsTarget:
    Description: Point DomainName at this
    Value: !GetAtt Domain.RegionalDomainName
