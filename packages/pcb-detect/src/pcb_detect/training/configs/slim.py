"""The shipped network: Cascade R-CNN on three stages of ResNet-18, with a narrow balanced FPN."""

trace_px = 7.0
levelled = True
imagenet = "timm/resnet18.a1_in1k"
pictures = dict(count=2, side=288, mosaic=True)
schedule = dict(shares=(0, 0.02, 0.2, 1), factors=(0.02, 1, 1, 0.003))
optim_wrapper = dict(
    optimizer=dict(type="AdamW", lr=1e-3, weight_decay=0.05, fused=True),
    paramwise_cfg=dict(norm_decay_mult=0, bias_decay_mult=0),
    clip_grad=dict(max_norm=10, foreach=True),
)

model = dict(
    type="CascadeRCNN",
    data_preprocessor=dict(type="DetDataPreprocessor", mean=[128] * 3, std=[40] * 3, pad_size_divisor=32),
    backbone=dict(
        type="ResNet",
        depth=18,
        num_stages=3,
        strides=(1, 2, 2),
        dilations=(1, 1, 1),
        out_indices=(1, 2),
        norm_eval=False,
    ),
    neck=[
        dict(type="FPN", in_channels=[128, 256], out_channels=64, num_outs=3, norm_cfg=dict(type="BN")),
        dict(type="BFP", in_channels=64, num_levels=3, refine_level=0, refine_type=None),
    ],
    # A focal loss over every anchor makes the proposals good enough that few are needed.
    rpn_head=dict(
        type="RPNHead",
        in_channels=64,
        feat_channels=64,
        anchor_generator=dict(type="AnchorGenerator", scales=[2.2, 3.4], ratios=[0.5, 1, 2], strides=[8, 16, 32]),
        bbox_coder=dict(type="DeltaXYWHBBoxCoder"),
        reg_decoded_bbox=True,
        loss_cls=dict(type="FocalLoss", use_sigmoid=True, loss_weight=2.0),
        loss_bbox=dict(type="GIoULoss", loss_weight=1.5),
        init_cfg=dict(
            type="Normal",
            layer="Conv2d",
            std=0.01,
            override=dict(type="Normal", name="rpn_cls", std=0.01, bias_prob=0.01),
        ),
    ),
    roi_head=dict(
        type="CascadeRoIHead",
        num_stages=3,
        stage_loss_weights=[1, 0.5, 0.25],
        bbox_roi_extractor=dict(
            type="SingleRoIExtractor",
            roi_layer=dict(type="RoIAlign", output_size=5, sampling_ratio=1, use_torchvision=True),
            out_channels=64,
            featmap_strides=[8],
        ),
        bbox_head=[
            dict(
                type="Shared2FCBBoxHead",
                in_channels=64,
                fc_out_channels=192,
                roi_feat_size=5,
                num_classes=6,
                bbox_coder=dict(type="DeltaXYWHBBoxCoder", target_stds=[spread, spread, 2 * spread, 2 * spread]),
                reg_class_agnostic=True,
                loss_cls=dict(type="CrossEntropyLoss", loss_weight=2.0),
                loss_bbox=dict(type="SmoothL1Loss", beta=0.5, loss_weight=weight),
            )
            for spread, weight in ((0.1, 1.0), (0.07, 0.8), (0.05, 0.6))
        ],
    ),
    train_cfg=dict(
        rpn=dict(
            assigner=dict(type="MaxIoUAssigner", pos_iou_thr=0.42, neg_iou_thr=0.3, min_pos_iou=0.1),
            sampler=dict(type="PseudoSampler"),
            allowed_border=-1,
            pos_weight=-1,
        ),
        rpn_proposal=dict(nms_pre=400, max_per_img=128, nms=dict(type="nms", iou_threshold=0.65), min_bbox_size=0),
        # Boxes drawn by eye agree with each other to about 0.75, so the stages ask for less than is usual.
        rcnn=[
            dict(
                assigner=dict(type="MaxIoUAssigner", pos_iou_thr=least, neg_iou_thr=least, match_low_quality=False),
                sampler=dict(type="RandomSampler", num=count, pos_fraction=0.5, add_gt_as_proposals=False),
                pos_weight=-1,
            )
            for least, count in ((0.4, 112), (0.5, 96), (0.6, 80))
        ],
    ),
    test_cfg=dict(
        rpn=dict(nms_pre=1000, max_per_img=300, nms=dict(type="nms", iou_threshold=0.65), min_bbox_size=0),
        rcnn=dict(score_thr=0.01, nms=dict(type="nms", iou_threshold=0.3), max_per_img=300),
    ),
)
